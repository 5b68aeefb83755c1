import { mkdir, rm } from 'node:fs/promises';
import { builtFile } from '#libs/system';
import { addressesOf, type FarmSettings, inHome } from './home.js';
import type { Command } from './launch.js';
import { postgresCommand } from './postgres.js';
import type { Plan, ServiceName } from './records.js';

const MINIO_USER = 'trialfarm';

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

async function privateFolder(name: string): Promise<string> {
  await mkdir(inHome(name), { recursive: true, mode: 0o700 });
  return inHome(name);
}

function ownService(name: string, settings: FarmSettings, env: Record<string, string>): Command {
  const { database, temporal, minio } = addressesOf(settings);
  return {
    argv: [process.execPath, builtFile(`services/${name}/src/main.js`)],
    env: {
      TRIALFARM_DATABASE_URL: database,
      TRIALFARM_TEMPORAL_ADDRESS: temporal,
      TRIALFARM_S3_URL: minio,
      TRIALFARM_S3_ACCESS_KEY: MINIO_USER,
      TRIALFARM_S3_SECRET_KEY: settings.minioPassword,
      TRIALFARM_SEAL_KEY: settings.sealKey,
      ...env,
    },
  };
}

/** Clears the way for a service that is not running, and says how to start it. */
export async function commandFor(
  name: ServiceName,
  { programs, node }: Plan,
  settings: FarmSettings,
): Promise<Command> {
  const { ports } = settings;
  switch (name) {
    case 'postgres':
      return postgresCommand(programs.postgres, settings);
    case 'minio': {
      const folder = await privateFolder('minio');
      return {
        argv: [
          programs.minio,
          'server',
          `${folder}/data`,
          '--quiet',
          '--certs-dir',
          `${folder}/certs`,
          '--address',
          `127.0.0.1:${ports.minio}`,
        ],
        env: {
          MINIO_ROOT_USER: MINIO_USER,
          MINIO_ROOT_PASSWORD: settings.minioPassword,
          MINIO_UPDATE: 'off',
          MINIO_BROWSER: 'off',
        },
      };
    }
    case 'temporal': {
      const database = `${await privateFolder('temporal')}/temporal.db`;
      const listen = [
        '--ip',
        '127.0.0.1',
        '--port',
        String(ports.temporal),
        '--ui-port',
        String(ports.temporalUi),
      ];
      return {
        argv: [
          programs.temporal,
          'server',
          'start-dev',
          '--db-filename',
          database,
          ...listen,
          ...TEMPORAL_TUNING,
        ],
        env: { TEMPORAL_VERSION_CHECK_DISABLED: '1' },
      };
    }
    case 'controller':
      return ownService(name, settings, { TRIALFARM_HEALTH_PORT: String(ports.controller) });
    case 'api':
      // Uploads pass through here, and a crash leaves them behind.
      await rm(inHome('uploads'), { recursive: true, force: true });
      return ownService(name, settings, {
        TRIALFARM_API_PORT: String(ports.api),
        TRIALFARM_LISTEN: settings.listen ?? '',
        TRIALFARM_GATE_PORT: String(ports.gate),
        TRIALFARM_SHARED_UI_PORT: String(ports.sharedUi),
        TRIALFARM_TEMPORAL_UI_URL: addressesOf(settings).temporalUiUrl,
        TRIALFARM_AUTHORITY_FILE: inHome('authority.json'),
        TRIALFARM_TOKEN: settings.token,
        TRIALFARM_READ_ONLY_TOKEN: settings.readOnlyToken,
        TMPDIR: await privateFolder('uploads'),
      });
    case 'node':
      return {
        argv: [process.execPath, builtFile('services/cli/src/main.js'), 'node', '--config', node?.file ?? ''],
      };
  }
}
