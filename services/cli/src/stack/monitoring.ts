import { existsSync } from 'node:fs';
import { mkdir, readFile, realpath, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hash } from 'bcryptjs';
import which from 'which';
import { stringify } from 'yaml';
import { readMachineSetting } from '#libs/host/settings';
import { packageRoot, writeDurably } from '#libs/host/system';
import type { FarmSettings } from './farm-settings.js';
import { addressesOf, inHome, privateFolder } from './home.js';
import type { Command } from './launch.js';

const SCRAPE_INTERVAL = '15s';
/** Its password is the read-only token, which opens the same metrics at the API. */
export const PROMETHEUS_USER = 'trialfarm';
/** The lowest, since the token is random, and a stranger's wrong guess should cost Prometheus little. */
const BCRYPT_COST = 4;
/** On macOS. Linux allows 107. */
const MAX_SOCKET_BYTES = 103;

/** Grafana opens no port. Only the home's owner can reach this socket, and the API leads users to it. */
export function findGrafanaSocket(): string {
  return inHome('monitoring/grafana/socket');
}

function shipped(name: string): Promise<string> {
  return readFile(join(packageRoot, 'helm/files', name), 'utf8');
}

function prometheusSettings({ ports, readOnlyToken }: FarmSettings): object {
  return {
    global: { scrape_interval: SCRAPE_INTERVAL, evaluation_interval: SCRAPE_INTERVAL },
    rule_files: ['alerts.yaml'],
    scrape_configs: [
      {
        job_name: 'trialfarm',
        authorization: { credentials: readOnlyToken },
        static_configs: [{ targets: [`127.0.0.1:${ports.api}`] }],
      },
    ],
  };
}

/** Whoever reaches its socket may look, nobody can log in, and it calls no one. */
function grafanaVariables(folder: string, settings: FarmSettings): Record<string, string> {
  return {
    GF_SERVER_PROTOCOL: 'socket',
    GF_SERVER_SOCKET: findGrafanaSocket(),
    GF_SERVER_ROOT_URL: `${addressesOf(settings).grafanaUrl}/`,
    // The API passes no WebSocket on, and the board needs none.
    GF_LIVE_MAX_CONNECTIONS: '0',
    GF_PATHS_DATA: join(folder, 'grafana/data'),
    GF_PATHS_LOGS: join(folder, 'grafana/data/log'),
    GF_PATHS_PLUGINS: join(folder, 'grafana/data/plugins'),
    GF_PATHS_PROVISIONING: join(folder, 'grafana/provisioning'),
    GF_LOG_MODE: 'console',
    GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: join(folder, 'grafana/boards/board.json'),
    GF_AUTH_ANONYMOUS_ENABLED: 'true',
    GF_AUTH_ANONYMOUS_ORG_ROLE: 'Viewer',
    GF_AUTH_DISABLE_LOGIN_FORM: 'true',
    GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: 'true',
    GF_SNAPSHOTS_EXTERNAL_ENABLED: 'false',
    GF_ANALYTICS_REPORTING_ENABLED: 'false',
    GF_ANALYTICS_CHECK_FOR_UPDATES: 'false',
    GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: 'false',
    GF_PLUGINS_PREINSTALL_DISABLED: 'true',
    GF_NEWS_NEWS_FEED_ENABLED: 'false',
  };
}

function variablesFile(variables: Record<string, string>): string {
  return Object.entries(variables)
    .map(([name, value]) => `${name}='${value.replaceAll("'", "\\'")}'\n`)
    .join('');
}

/** Writes the settings of both programs, for `up --grafana` and the compose file alike. Gives their folder. */
export async function writeMonitoring(settings: FarmSettings): Promise<string> {
  if (Buffer.byteLength(findGrafanaSocket()) > MAX_SOCKET_BYTES)
    throw new Error(
      `Grafana's socket, ${findGrafanaSocket()}, may have a path of at most ${MAX_SOCKET_BYTES} bytes. Give TRIALFARM_HOME a shorter path.`,
    );
  const folder = await privateFolder('monitoring');
  const source = {
    name: 'Trialfarm',
    type: 'prometheus',
    access: 'proxy',
    isDefault: true,
    url: addressesOf(settings).prometheusUrl,
    basicAuth: true,
    basicAuthUser: PROMETHEUS_USER,
    secureJsonData: { basicAuthPassword: settings.readOnlyToken },
  };
  const provider = { name: 'Trialfarm', type: 'file', options: { path: join(folder, 'grafana/boards') } };
  const files = {
    'prometheus/prometheus.yaml': stringify(prometheusSettings(settings)),
    'prometheus/web.yaml': stringify({
      basic_auth_users: { [PROMETHEUS_USER]: await hash(settings.readOnlyToken, BCRYPT_COST) },
    }),
    'prometheus/alerts.yaml': await shipped('alerts.yaml'),
    'grafana/boards/board.json': await shipped('board.json'),
    'grafana/provisioning/datasources/trialfarm.yaml': stringify({
      apiVersion: 1,
      datasources: [{ ...source, jsonData: { timeInterval: SCRAPE_INTERVAL } }],
    }),
    'grafana/provisioning/dashboards/trialfarm.yaml': stringify({ apiVersion: 1, providers: [provider] }),
    'grafana.env': variablesFile(grafanaVariables(folder, settings)),
    'compose.env': variablesFile({
      TRIALFARM_MONITORING: folder,
      TRIALFARM_OWNER: `${process.getuid?.()}:${process.getgid?.()}`,
      TRIALFARM_PROMETHEUS_PORT: String(settings.ports.prometheus),
    }),
  };
  // Its container makes only the last part of this path.
  await mkdir(join(folder, 'grafana/data/plugins'), { recursive: true });
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    // Prometheus reads web.yaml for each request, and an empty one would let anyone in.
    await writeDurably(join(folder, path), content);
  }
  return folder;
}

/** Where its makers' archive, Homebrew, and their Linux packages keep its pages. */
function findGrafanaHome(program: string): string | undefined {
  const prefix = dirname(dirname(program));
  return [prefix, join(prefix, 'share/grafana')].find((folder) =>
    existsSync(join(folder, 'conf/defaults.ini')),
  );
}

/** conda-forge has no Grafana, so the farm cannot install it. */
export async function findGrafana(): Promise<string> {
  const found = await which(readMachineSetting('TRIALFARM_GRAFANA_BIN') || 'grafana', { nothrow: true });
  const program = found && (await realpath(found));
  if (program && findGrafanaHome(program)) return program;
  throw new Error(
    `${program ? `${program} has no conf/defaults.ini beside it` : 'Grafana was not found'}. Install Grafana 10 or later, and put \`grafana\` on PATH or name it in TRIALFARM_GRAFANA_BIN. Or run \`trialfarm monitoring\`, for containers.`,
  );
}

export async function monitoringCommand(
  name: 'prometheus' | 'grafana',
  program: string,
  settings: FarmSettings,
): Promise<Command> {
  const folder = await writeMonitoring(settings);
  if (name === 'grafana') {
    // One that was killed leaves it behind, and the next would not start.
    await rm(findGrafanaSocket(), { force: true });
    return {
      argv: [program, 'server', '--homepath', findGrafanaHome(program) ?? ''],
      env: grafanaVariables(folder, settings),
    };
  }
  return {
    argv: [
      program,
      `--config.file=${folder}/prometheus/prometheus.yaml`,
      `--storage.tsdb.path=${folder}/prometheus/data`,
      `--web.listen-address=127.0.0.1:${settings.ports.prometheus}`,
      `--web.config.file=${folder}/prometheus/web.yaml`,
      // By default it lets every site's page read it.
      '--web.cors.origin=none',
    ],
  };
}
