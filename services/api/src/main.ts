import 'reflect-metadata';
import { apiSettings, readSettings } from '#libs/host/settings';
import { ArtifactStore } from '#libs/store/artifacts';
import { Dispatcher } from '#workflows/client';
import { countAbsence, openMigratedLedger } from '#libs/store/ledger';
import { PRESENCE_INTERVAL_MS } from '#libs/core/protocol';
import { pause, reachableAddresses, runService, untilAvailable } from '#libs/host/system';
import { Hosts } from './access/hosts.js';
import { SignIns } from './access/sign-ins.js';
import { Tokens } from './access/tokens.js';
import { Visitors } from './access/visitors.js';
import { WebCertificates } from './access/web-certificates.js';
import { createApi } from './app.js';
import { Backends } from './backends.js';
import { Authority } from './joining/authority.js';
import { Gate } from './joining/gate.js';
import { TemporalDoor } from './joining/temporal-door.js';
import { createTemporalUiProxy } from './joining/temporal-ui-proxy.js';
import { Listening } from './listening.js';
import { createBoardProxy } from './metrics/board-proxy.js';

await runService('api', async (log, signal) => {
  const settings = readSettings(apiSettings);
  const ledger = await openMigratedLedger(settings.TRIALFARM_DATABASE_URL, log, signal);
  const store = new ArtifactStore(settings);
  await untilAvailable('the artifact store', () => store.createBucket(), log, signal);
  const backends = new Backends(settings, ledger, store, new Dispatcher(settings), log);
  const tokens = new Tokens(ledger, settings.TRIALFARM_TOKEN, settings.TRIALFARM_READ_ONLY_TOKEN);
  const signIns = new SignIns(ledger, settings);
  const access = { hosts: new Hosts(settings), tokens, signIns, visitors: new Visitors(tokens, signIns) };
  const authority = await untilAvailable('the artifact store', () => Authority.open(store), log, signal);
  const gate = new Gate(ledger, new TemporalDoor(backends.dispatcher.target, settings.TRIALFARM_SEAL_KEY));
  const listening = new Listening(settings);
  const listHosts = (): string[] => [...access.hosts.names, ...reachableAddresses(listening.host)];
  const certificates = new WebCertificates(backends, authority, listHosts);

  const api = await createApi({ backends, access, authority, gate, listening });
  await listening.open(gate.serve(await authority.forFarm(), api), listening.gatePort);
  const { TRIALFARM_TEMPORAL_UI_URL: uiUrl, TRIALFARM_SHARED_UI_PORT: uiPort } = settings;
  if (uiUrl && uiPort)
    await listening.openHttp(
      createTemporalUiProxy(uiUrl, backends.dispatcher.target, access),
      uiPort,
      certificates,
    );
  const { TRIALFARM_GRAFANA_SOCKET: grafanaSocket, TRIALFARM_BOARD_PORT: boardPort } = settings;
  if (grafanaSocket && boardPort)
    await listening.openHttp(createBoardProxy(grafanaSocket, access), boardPort, certificates);
  await listening.openHttp(api, settings.TRIALFARM_API_PORT, certificates);
  log.info('Ready');

  const watchNodes = (): Promise<unknown> => Promise.all([countAbsence(ledger), gate.review()]);
  for (; !signal.aborted; await pause(PRESENCE_INTERVAL_MS, signal))
    await untilAvailable('Postgres', watchNodes, log, signal);
});
