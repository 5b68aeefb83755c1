import { z } from 'zod';
import { findProgram, PROGRAMS } from '#libs/host/programs';
import { hostAndPort } from '#libs/core/protocol';
import { controllerSettings, readSettings } from '#libs/host/settings';
import { cacheFolder, isAlive, LOOPBACK, pause } from '#libs/host/system';
import { progress } from '../terminal.js';
import { environmentOf } from './environment.js';
import type { FarmSettings, StoreName } from './farm-settings.js';
import { answers, failure } from './health.js';
import { privateFolder } from './home.js';
import { type Command, launch } from './launch.js';
import { acceptsConnections, createDatabase, dataVersion, postgresCommand } from './postgres.js';
import { findRunningProcess, stopProcess, writeRecord } from './records.js';

// They make a round trip through the development server about four times as fast. `synchronous=NORMAL`
// may lose the last commits in a power cut, which the ledger makes up for.
const TEMPORAL_TUNING = [
  ...['journal_mode=WAL', 'synchronous=NORMAL'].flatMap((pragma) => ['--sqlite-pragma', pragma]),
  ...[
    'history.transferProcessorMaxPollRPS=1000',
    'matching.numTaskqueueReadPartitions=1',
    'matching.numTaskqueueWritePartitions=1',
    'matching.enableFairness=true',
  ].flatMap((setting) => ['--dynamic-config-value', setting]),
];

type StoreSetting = keyof typeof controllerSettings.shape;

/** A store's server needs some settings that its clients may do without. */
function requireSetting(name: StoreSetting, env: NodeJS.ProcessEnv): string {
  return readSettings(z.object({ [name]: z.string() }), env)[name] as string;
}

function urlIn(env: NodeJS.ProcessEnv, name: StoreSetting): URL {
  const value = requireSetting(name, env);
  return new URL(value.includes('//') ? value : `tcp://${value}`);
}

/** Finds or installs its program, and gives that. The ledger is made on first use. */
export async function prepareStore(name: StoreName, env: NodeJS.ProcessEnv): Promise<string> {
  const major = name === 'postgres' ? await dataVersion() : undefined;
  const program = await findProgram(PROGRAMS[name], { cache: cacheFolder(), progress, major });
  if (name === 'postgres')
    await createDatabase(
      program,
      decodeURIComponent(urlIn(env, 'TRIALFARM_DATABASE_URL').password),
      progress,
    );
  return program;
}

/** How to start a store that is not running, at the ports and with the passwords that its clients' variables name. */
export async function storeCommand(
  name: StoreName,
  program: string,
  env: NodeJS.ProcessEnv,
  host: string = LOOPBACK,
): Promise<Command> {
  const portOf = (variable: StoreSetting): string => urlIn(env, variable).port;
  if (name === 'postgres') return postgresCommand(program, host, portOf('TRIALFARM_DATABASE_URL'));
  if (name === 'minio') {
    const folder = await privateFolder(name);
    const address = hostAndPort(host, Number(portOf('TRIALFARM_S3_URL')));
    return {
      argv: [
        program,
        'server',
        `${folder}/data`,
        '--quiet',
        '--certs-dir',
        `${folder}/certs`,
        '--address',
        address,
      ],
      env: {
        MINIO_ROOT_USER: requireSetting('TRIALFARM_S3_ACCESS_KEY', env),
        MINIO_ROOT_PASSWORD: requireSetting('TRIALFARM_S3_SECRET_KEY', env),
        MINIO_UPDATE: 'off',
        MINIO_BROWSER: 'off',
        // The default, which a variable in the user's shell would undo.
        MINIO_PROMETHEUS_AUTH_TYPE: 'jwt',
        // Where its clients cannot sync its folders, it syncs every file system after each object.
        MINIO_FS_OSYNC: env.TRIALFARM_S3_FOLDER ? 'off' : 'on',
      },
    };
  }
  return temporalCommand(program, host, {
    frontend: Number(portOf('TRIALFARM_TEMPORAL_ADDRESS')),
    ui: Number(portOf('TRIALFARM_TEMPORAL_UI_URL')),
    metrics: Number(portOf('TRIALFARM_TEMPORAL_METRICS_URL')),
  });
}

export async function temporalCommand(
  program: string,
  host: string,
  { frontend, ui, metrics }: Record<'frontend' | 'ui' | 'metrics', number>,
): Promise<Command> {
  const database = `${await privateFolder('temporal')}/temporal.db`;
  const listen = [
    '--ip',
    host,
    '--port',
    `${frontend}`,
    '--ui-port',
    `${ui}`,
    '--metrics-port',
    `${metrics}`,
  ];
  return {
    argv: [program, 'server', 'start-dev', '--db-filename', database, ...listen, ...TEMPORAL_TUNING],
    env: { TEMPORAL_VERSION_CHECK_DISABLED: '1' },
  };
}

/** Lends the ledger and the artifact store, also of a farm that is down. What it starts, it stops. */
export async function withStoresRunning<T>(settings: FarmSettings, use: () => Promise<T>): Promise<T> {
  const env = environmentOf(settings);
  const started: StoreName[] = [];
  const isReady = {
    postgres: (): Promise<boolean> => acceptsConnections(requireSetting('TRIALFARM_DATABASE_URL', env)),
    minio: (): Promise<boolean> => answers(`${env.TRIALFARM_S3_URL}/minio/health/cluster`).catch(() => false),
  };
  const isSupervised = await findRunningProcess('supervisor');
  try {
    for (const name of isSupervised ? [] : (['postgres', 'minio'] as const)) {
      if (settings.external[name] ?? (await findRunningProcess(name))) continue;
      const identity = await launch(name, await storeCommand(name, await prepareStore(name, env), env));
      if (identity) await writeRecord(name, { ...identity, failures: 0 });
      for (started.push(name); !(await isReady[name]()); await pause(100))
        if (!identity || !isAlive(identity)) throw await failure(name, 'stopped');
    }
    return await use();
  } finally {
    for (const name of started) await stopProcess(name);
  }
}
