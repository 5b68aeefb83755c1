import { join } from 'node:path';
import { exec, packageRoot, pause, removeFolder } from '#libs/host/system';
import { CLI, LocalFarm, newFolder } from '#rig';
import { quotients, repeated, type Row, summariseSamples } from '../figure.js';
import { FARM_SERVICES, megabytesOf, usageOf } from '../usage.js';

/** Version 0.1.0. */
const FIRST_RELEASE = '2115614';
const SETTLE_MS = 60_000;

/** Gives the command's main file. */
async function buildFirstRelease(folder: string): Promise<string> {
  const archive = join(folder, 'source.tar');
  await exec('git', ['archive', '--output', archive, FIRST_RELEASE], { cwd: packageRoot });
  await exec('tar', ['-xf', archive], { cwd: folder });
  await exec(process.execPath, ['scripts/setup.mjs'], { cwd: folder });
  return join(folder, 'dist/services/cli/src/main.js');
}

/** One farm at a time, since two would share their programs' pages. */
async function measureIdleFarm(program: string, settleMs: number): Promise<number[]> {
  const farm = new LocalFarm({}, { program });
  try {
    await farm.up({ engines: { scripted: { kind: 'scripted' } } });
    await pause(settleMs);
    return await repeated(5, async () => {
      await pause(2000);
      return usageOf(farm, FARM_SERVICES).megabytes + megabytesOf([farm.pidOf('supervisor')]);
    });
  } finally {
    await farm.destroy();
  }
}

export const memory: Row = async (sized) => {
  const folder = newFolder();
  try {
    const before = await measureIdleFarm(await buildFirstRelease(folder), sized(SETTLE_MS));
    const now = await measureIdleFarm(CLI, sized(SETTLE_MS));
    return [
      {
        what: 'Memory of an idle embedded farm of version 0.1.0, without its node',
        ...summariseSamples(before),
        unit: 'MB',
      },
      { what: 'That of this version, against it', ...summariseSamples(quotients(now, before)), atMost: 0.7 },
    ];
  } finally {
    await removeFolder(folder);
  }
};
