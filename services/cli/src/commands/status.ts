import { fields } from '#libs/client/graphql';
import { UserClient } from '#libs/client/http';
import { hostAndPort, type Login } from '#libs/core/protocol';
import { homeFolder, LOOPBACK, reachableAddresses, readLogin } from '#libs/host/system';
import { describeFullDisks } from '../stack/disks.js';
import type { FarmSettings } from '../stack/farm-settings.js';
import { addressesOf, readFarmSettings, requireSettings } from '../stack/home.js';
import { findRunningProcess, SERVICE_NAMES } from '../stack/records.js';
import { note, printResult } from '../terminal.js';

const NODES_WAIT_MS = 3000;

/** The addresses for other machines. Null without `up --listen`. */
function sharedAddresses({
  listen,
  plainHttp,
  allowedHosts: [name],
  ports,
}: FarmSettings): Record<
  'consoleUrl' | 'graphqlUrl' | 'temporalUiUrl' | 'grafanaUrl' | 'nodeAddress',
  string
> | null {
  if (listen === null) return null;
  const [address = LOOPBACK] = reachableAddresses(listen);
  // Behind a proxy, a name is the proxy's.
  const host = plainHttp ? address : (name ?? address);
  const scheme = plainHttp ? 'http' : 'https';
  return {
    consoleUrl: `${scheme}://${hostAndPort(host, ports.api)}/console/`,
    graphqlUrl: `${scheme}://${hostAndPort(host, ports.api)}/graphql`,
    temporalUiUrl: `${scheme}://${hostAndPort(host, ports.sharedUi)}`,
    grafanaUrl: `${scheme}://${hostAndPort(host, ports.grafana)}`,
    nodeAddress: hostAndPort(host, ports.gate),
  };
}

function printLogin(options: { json?: boolean }, { url }: Login): void {
  const urls = { consoleUrl: `${url}/console/`, graphqlUrl: `${url}/graphql`, reportsUrl: `${url}/reports` };
  const lines = [
    `Logged in to      ${url}`,
    `Console           ${urls.consoleUrl} (\`trialfarm open\` signs in)`,
    `Home              ${homeFolder()}`,
  ];
  printResult(options, { ...urls, home: homeFolder() }, lines.join('\n'));
}

/** What the nodes say holds them up. None if the API does not answer, as while the ledger is down. */
async function listNodeProblems(settings: FarmSettings): Promise<string[]> {
  const farm = { url: addressesOf(settings).api, token: settings.token };
  const { nodes } = await new UserClient(farm, AbortSignal.timeout(NODES_WAIT_MS)).graphql
    .query({ nodes: fields('name', 'online', 'revoked', 'paused', 'problem', 'refusal') })
    .catch(() => ({ nodes: [] }));
  return nodes.flatMap(({ name, online, revoked, paused, problem, refusal }) => {
    if (refusal && !revoked) return `Node ${name} is refused: ${refusal}`;
    if (!online) return [];
    if (paused) return `Node ${name} is paused: ${paused}`;
    return problem ? `Node ${name}: ${problem}` : [];
  });
}

export async function status(options: { json?: boolean }): Promise<void> {
  const login = readLogin();
  if (login && !(await readFarmSettings())) return printLogin(options, login);
  if (login)
    note(
      `Other commands go to the farm at ${login.url}, until \`trialfarm logout\`. This is the home's own:`,
    );
  const settings = await requireSettings();
  const {
    consoleUrl,
    graphqlUrl,
    reportsUrl,
    guardedUiUrl: temporalUiUrl,
    metricsUrl,
  } = addressesOf(settings);
  const grafanaUrl = (await findRunningProcess('grafana')) && addressesOf(settings).grafanaUrl;
  const { token, readOnlyToken } = settings;
  const records = await Promise.all(
    SERVICE_NAMES.map(async (name) => ({ name, pid: (await findRunningProcess(name))?.pid })),
  );
  const services = records.filter(({ pid }) => pid !== undefined);
  const supervisorPid = (await findRunningProcess('supervisor'))?.pid ?? null;
  const home = homeFolder();
  const shared = sharedAddresses(settings);
  const problems = [...(await describeFullDisks()), ...(await listNodeProblems(settings))];
  printResult(
    options,
    {
      consoleUrl,
      graphqlUrl,
      reportsUrl,
      temporalUiUrl,
      metricsUrl,
      grafanaUrl,
      shared,
      token,
      readOnlyToken,
      home,
      supervisorPid,
      services,
      problems,
    },
    [
      `Console           ${consoleUrl} (\`trialfarm open\` signs in, or the token is the password)`,
      `Reports           ${reportsUrl}`,
      `API and explorer  ${graphqlUrl}`,
      ...(temporalUiUrl ? [`Temporal UI       ${temporalUiUrl}`] : []),
      ...(grafanaUrl ? [`Grafana           ${grafanaUrl}`] : []),
      ...(shared
        ? [
            `From elsewhere    ${shared.consoleUrl}`,
            `  API             ${shared.graphqlUrl}`,
            `  Temporal UI     ${shared.temporalUiUrl}`,
            ...(grafanaUrl ? [`  Grafana         ${shared.grafanaUrl}`] : []),
            `  nodes join at   ${shared.nodeAddress}`,
          ]
        : []),
      `Token             ${token}`,
      `Home              ${home}`,
      `Running           ${services.map(({ name, pid }) => `${name} ${pid}`).join(', ') || 'nothing; start the farm with `trialfarm up`'}`,
      ...problems.map((problem) => `Problem           ${problem}`),
    ].join('\n'),
  );
}
