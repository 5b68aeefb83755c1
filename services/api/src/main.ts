import 'reflect-metadata';
import { ArtifactStore, storeSettingsFromEnvironment } from '#libs/artifacts';
import { Dispatcher, temporalSettingsFromEnvironment } from '#libs/dispatch';
import { openMigratedLedger } from '#libs/ledger';
import { requiredSetting, runService, untilAborted, untilAvailable } from '#libs/system';
import { createApp } from './app.js';
import { Farm } from './farm.js';

await runService('api', async (log, signal) => {
  const ledger = await openMigratedLedger(requiredSetting('TRIALFARM_DATABASE_URL'), log, signal);
  const store = new ArtifactStore(storeSettingsFromEnvironment());
  await untilAvailable('the artifact store', () => store.createBucket(), log, signal);
  const farm = new Farm(ledger, store, new Dispatcher(temporalSettingsFromEnvironment()), log);
  const app = await createApp(
    farm,
    requiredSetting('TRIALFARM_TOKEN'),
    process.env.TRIALFARM_READ_ONLY_TOKEN,
  );
  await app.listen(Number(requiredSetting('TRIALFARM_API_PORT')), '127.0.0.1');
  log.info('Ready');
  await untilAborted(signal);
});
