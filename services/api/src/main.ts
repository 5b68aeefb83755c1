import 'reflect-metadata';
import { ArtifactStore, storeSettingsFromEnvironment } from '#libs/artifacts';
import { Dispatcher, temporalSettingsFromEnvironment } from '#libs/dispatch';
import { countAbsence, openMigratedLedger } from '#libs/ledger';
import { PRESENCE_INTERVAL_MS } from '#libs/protocol';
import { pause, requiredSetting, runService, untilAvailable } from '#libs/system';
import { Tokens } from './access/tokens.js';
import { createApi } from './app.js';
import { Farm } from './farm.js';
import { Authority } from './joining/authority.js';
import { Gate } from './joining/gate.js';
import { uiWindow } from './joining/ui-window.js';
import { Listening } from './listening.js';

await runService('api', async (log, signal) => {
  const ledger = await openMigratedLedger(requiredSetting('TRIALFARM_DATABASE_URL'), log, signal);
  const store = new ArtifactStore(storeSettingsFromEnvironment());
  await untilAvailable('the artifact store', () => store.createBucket(), log, signal);
  const temporal = temporalSettingsFromEnvironment();
  const farm = new Farm(ledger, store, new Dispatcher(temporal), log);
  const adminToken = requiredSetting('TRIALFARM_TOKEN');
  const tokens = new Tokens(ledger, adminToken, process.env.TRIALFARM_READ_ONLY_TOKEN);
  const authority = await untilAvailable('the artifact store', () => Authority.open(store), log, signal);
  const gate = new Gate(ledger, temporal.address);
  const listening = new Listening();

  const api = await createApi({ farm, tokens, adminToken, authority, gate, listening });
  await listening.open(gate.serve(await authority.forFarm(), api), listening.gatePort);
  const { TRIALFARM_TEMPORAL_UI_URL: uiUrl, TRIALFARM_SHARED_UI_PORT: uiPort } = process.env;
  if (listening.isShared && uiUrl && uiPort) await listening.open(uiWindow(uiUrl, tokens), Number(uiPort));
  await listening.openApi(api);
  log.info('Ready');

  const watchNodes = (): Promise<unknown> => Promise.all([countAbsence(ledger), gate.review()]);
  for (; !signal.aborted; await pause(PRESENCE_INTERVAL_MS, signal))
    await untilAvailable('Postgres', watchNodes, log, signal);
});
