import { createControlActivities } from '#activities/control';
import { ArtifactStore, storeSettingsFromEnvironment } from '#libs/artifacts';
import { Dispatcher, temporalSettingsFromEnvironment } from '#libs/dispatch';
import { createWorkers } from '#libs/dispatch/workers';
import { openMigratedLedger } from '#libs/ledger';
import { CONTROL_QUEUE } from '#libs/protocol';
import { builtFile, pause, requiredSetting, runService, serveHealth, untilAvailable } from '#libs/system';
import { reconcile } from './reconcile.js';

await runService('controller', async (log, signal) => {
  const temporal = temporalSettingsFromEnvironment();
  const ledger = await openMigratedLedger(requiredSetting('TRIALFARM_DATABASE_URL'), log, signal);
  const dispatcher = new Dispatcher(temporal);
  const catchUp = (): Promise<void> =>
    untilAvailable('Temporal and Postgres', () => reconcile(ledger, dispatcher), log, signal);
  await catchUp();

  const worker = {
    taskQueue: CONTROL_QUEUE,
    workflowBundle: { codePath: builtFile('workflows/bundle.js') },
    activities: createControlActivities(ledger, new ArtifactStore(storeSettingsFromEnvironment())),
    maxCachedWorkflows: 200,
    stickyQueueScheduleToStartTimeout: '2 s',
  } as const;
  const workers = await createWorkers(temporal, [worker], log, signal);
  serveHealth();

  const keepReconciling = async (): Promise<void> => {
    while (!signal.aborted) {
      await pause(temporal.timeouts.reconcileMs, signal);
      if (!signal.aborted) await catchUp();
    }
  };
  await Promise.all([workers.run(), keepReconciling()]);
});
