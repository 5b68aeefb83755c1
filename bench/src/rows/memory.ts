import { pause, removeFolder } from '#libs/host/system';
import { buildFirstRelease, CLI, LocalFarm, newFolder } from '#rig';
import { quotients, repeated, type Row, summariseSamples } from '../figure.js';
import { FARM_SERVICES, megabytesOf, usageOf } from '../usage.js';

const SETTLE_MS = 60_000;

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
