import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { findProgram, PROGRAMS } from '#libs/programs';
import { openSandbox } from '#libs/sandbox';
import { hashOf } from '#libs/spec';
import { cacheFolder, homeFolder, makeStateFolder, userPath, withLock } from '#libs/system';
import { readNodeFile, writeFirstNodeFile } from '../node-file.js';
import { superviseUntilHealthy } from '../stack/health.js';
import { createSettings, inHome, readSettings, writeSettings } from '../stack/home.js';
import { ownAddress } from '../stack/listen.js';
import { createDatabase, dataVersion } from '../stack/postgres.js';
import { type Plan, readPlan, stopProcess, writePlan } from '../stack/records.js';
import { progress } from '../terminal.js';

export interface UpOptions {
  node: boolean;
  config?: string;
  listen?: string;
}

async function planNode(config: string | null, lastConfig: string | null): Promise<Plan['node']> {
  const own = inHome('node.yaml');
  const file = config ?? (lastConfig && !existsSync(own) ? lastConfig : own);
  if (file === own) await writeFirstNodeFile(file);
  const node = await readNodeFile(file);
  // Early, so that a machine that cannot run a sandbox hears of it before the long installs.
  await openSandbox(homeFolder(), cacheFolder(), progress);
  return { name: node.name, file, hash: hashOf(node) };
}

/** Starts whatever of the farm is not running. It restarts only a node whose file, or an API whose address, has changed. */
export async function up(options: UpOptions): Promise<void> {
  await makeStateFolder(homeFolder());
  for (const name of ['run', 'logs']) await mkdir(inHome(name), { recursive: true, mode: 0o700 });
  await withLock(inHome('run', 'up.lock'), async () => {
    const [earlier, known] = await Promise.all([readPlan(), readSettings()]);
    const host = options.listen ?? known?.listen ?? null;
    const listen = host === null ? null : await ownAddress(host);
    const config = options.config === undefined ? null : userPath(options.config);
    const lastConfig = config ?? earlier?.lastConfig ?? null;
    const node = options.node ? await planNode(config, lastConfig) : null;

    const find = { cache: cacheFolder(), progress };
    const programs = {
      postgres: await findProgram(PROGRAMS.postgres, { ...find, major: await dataVersion() }),
      minio: await findProgram(PROGRAMS.minio, find),
      temporal: await findProgram(PROGRAMS.temporal, find),
    };
    const settings = { ...(known ?? (await createSettings())), listen };
    await createDatabase(programs.postgres, settings, progress);

    // A new supervisor adopts what is running, and starts the rest with this shell's environment.
    await stopProcess('supervisor');
    if (node?.hash !== earlier?.node?.hash) await stopProcess('node');
    if (listen !== (known?.listen ?? null)) {
      await stopProcess('api');
      await writeSettings(settings);
    }
    const plan = { programs, node, lastConfig };
    await writePlan(plan);
    await progress('Starting the farm', () => superviseUntilHealthy(plan, settings));
  });
}
