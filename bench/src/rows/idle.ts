import { pause } from '#libs/system';
import { middleOf, msOf, repeated, type Row } from '../figure.js';
import { withFarm } from '../trials.js';
import { FARM_SERVICES, megabytesOf, usageOf } from '../usage.js';

const SETTLE_MS = 60_000;

export const idle: Row = (sized) =>
  withFarm(async (farm) => {
    const secondsOf = async (...args: string[]): Promise<number> =>
      (await msOf(() => farm.succeed(...args))) / 1000;
    const help = await repeated(sized(10), () => secondsOf('--help'));
    // The first start also makes the ledger, and may install programs.
    await farm.up({ engines: { scripted: { kind: 'scripted' } } });
    const up = await repeated(sized(3), async () => {
      await farm.succeed('down');
      return secondsOf('up');
    });
    await pause(sized(SETTLE_MS));
    const samples = await repeated(sized(5), async () => {
      await pause(2000);
      const services = usageOf(farm, FARM_SERVICES).megabytes + megabytesOf([farm.pidOf('supervisor')]);
      return { services, node: usageOf(farm, ['node']).megabytes };
    });
    return [
      { what: '`trialfarm --help`', ...middleOf(help), unit: 's' },
      { what: '`trialfarm up`, of a farm that exists', ...middleOf(up), unit: 's' },
      { what: 'Memory of an idle node', ...middleOf(samples.map(({ node }) => node)), unit: 'MB' },
      {
        what: 'Memory of an idle embedded farm, without its node',
        ...middleOf(samples.map(({ services }) => services)),
        unit: 'MB',
      },
    ];
  });
