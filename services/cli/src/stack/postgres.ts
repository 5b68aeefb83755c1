import { existsSync } from 'node:fs';
import { appendFile, chmod, mkdir, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Progress } from '#libs/host/programs';
import { exec, handOver, isMac, removeFolder, syncToDisk, unprivileged } from '#libs/host/system';
import { inHome } from './home.js';
import type { Command } from './launch.js';

/** Above the largest pid that Linux gives out. */
const IMPOSSIBLE_PID = 2 ** 22 + 1;

/** On macOS, Postgres without a locale dies at its start, and launchd gives it none. The ledger's own is C. */
const LOCALE = { LC_ALL: 'C' };

function dataFolder(): string {
  return inHome('postgres');
}

function withoutRoot(program: string, args: string[], folder: string): string[] {
  return unprivileged([program, ...args], [dirname(dirname(program)), folder]);
}

/** The major version that wrote this farm's data. Another one cannot open it. */
export async function dataVersion(): Promise<string | undefined> {
  const file = join(dataFolder(), 'PG_VERSION');
  return existsSync(file) ? (await readFile(file, 'utf8')).trim() : undefined;
}

/** Makes the database aside and then moves it in, so that a crash leaves no half of one. */
export async function createDatabase(postgres: string, password: string, progress: Progress): Promise<void> {
  if (existsSync(dataFolder())) return;
  await removeFolder(inHome('postgres.new'));
  await mkdir(inHome('postgres.new'), { mode: 0o700 });
  const draft = await realpath(inHome('postgres.new'));
  await writeFile(join(draft, 'password'), password);
  await handOver(draft);
  const options = [
    '-U',
    'trialfarm',
    '--auth=scram-sha-256',
    `--pwfile=${join(draft, 'password')}`,
    '-E',
    'UTF8',
    '--locale=C',
  ];
  const [file = '', ...args] = withoutRoot(
    join(dirname(postgres), 'initdb'),
    ['-D', join(draft, 'data'), ...options],
    draft,
  );
  await progress('Creating the ledger', () =>
    exec(file, args, { cwd: '/', env: { ...process.env, ...LOCALE } }),
  );
  // For a pod. An embedded ledger listens only on loopback.
  await appendFile(join(draft, 'data/pg_hba.conf'), 'host all all all scram-sha-256\n');
  await rename(join(draft, 'data'), dataFolder());
  await syncToDisk(dirname(dataFolder()));
  await removeFolder(draft);
}

/**
 * After a crash, the pid in Postgres's lock file may be another program's, and Postgres then refuses to
 * start. Only the pid is replaced: the rest lets it see whether old workers still use the data.
 */
async function disarmLockFile(): Promise<void> {
  const file = join(dataFolder(), 'postmaster.pid');
  if (!existsSync(file)) return;
  const text = await readFile(file, 'utf8');
  await (/^\d+\n/.test(text) ? writeFile(file, text.replace(/^\d+/, String(IMPOSSIBLE_PID))) : rm(file));
}

/** Call it only when this farm's Postgres is known not to be running. */
export async function postgresCommand(postgres: string, host: string, port: string): Promise<Command> {
  await disarmLockFile();
  const folder = await realpath(dataFolder());
  // Kubernetes opens a volume's files to its group, and Postgres then refuses them.
  await chmod(folder, 0o700);
  const options = ['-p', port, '-c', `listen_addresses=${host}`, '-c', 'unix_socket_directories='];
  // On macOS, no other way of syncing empties the drive's own cache.
  if (isMac) options.push('-c', 'wal_sync_method=fsync_writethrough');
  return { argv: withoutRoot(postgres, ['-D', folder, ...options], folder), env: LOCALE };
}

export async function acceptsConnections(url: string): Promise<boolean> {
  const { connect } = await import('#libs/store/ledger');
  return connect(url).then(
    (client) => client.end().then(() => true),
    () => false,
  );
}
