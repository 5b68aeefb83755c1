import { createControlActivities } from '#activities/control';
import { controllerSettings, readSettings } from '#libs/host/settings';
import { ArtifactStore } from '#libs/store/artifacts';
import { Dispatcher } from '#workflows/client';
import { createWorkers } from '#activities/shared/workers';
import { openMigratedLedger } from '#libs/store/ledger';
import { pause, runService, serveHealth, untilAvailable } from '#libs/host/system';
import { reconcile } from './reconcile.js';
import { controlWorkerOptions } from './worker.js';

await runService('controller', async (log, signal) => {
  const settings = readSettings(controllerSettings);
  const ledger = await openMigratedLedger(settings.TRIALFARM_DATABASE_URL, log, signal);
  const dispatcher = new Dispatcher(settings);
  const catchUp = (): Promise<void> =>
    untilAvailable('Temporal and Postgres', () => reconcile(ledger, dispatcher), log, signal);
  await catchUp();

  const worker = controlWorkerOptions(createControlActivities(ledger, new ArtifactStore(settings)));
  const workers = await createWorkers(dispatcher.target, [worker], log, signal);
  serveHealth();

  const keepReconciling = async (): Promise<void> => {
    while (!signal.aborted) {
      await pause(settings.TRIALFARM_TIMEOUTS.reconcileMs, signal);
      if (!signal.aborted) await catchUp();
    }
  };
  await Promise.all([workers.run(), keepReconciling()]);
});
