import type { LocalFarm } from '#rig';
import { TURN } from '../../../services/cli/src/transcript-text.js';
import { openConsole, timeClick, withBrowser } from '../console.js';
import { type Figure, msOf, quotients, repeated, type Row, summariseSamples } from '../figure.js';
import { withFarm } from '../trials.js';
import { runConversation, TALKING_NODE } from './wire.js';

const TURNS = { short: 20, long: 500 };
const REPEATS = 15;

interface Conversation {
  trialId: string;
  attemptId: string;
  turns: number;
}

async function converse(farm: LocalFarm, turns: number, index: number): Promise<Conversation> {
  const id = await runConversation(farm, turns, index);
  const { experiment } = await farm.client.query({
    experiment: { __args: { id }, trials: { nodes: { id: true, attempts: { id: true } } } },
  });
  const [trial] = experiment?.trials.nodes ?? [];
  return { trialId: trial?.id ?? '', attemptId: trial?.attempts[0]?.id ?? '', turns };
}

function readMs(farm: LocalFarm, { attemptId, turns }: Conversation): Promise<number> {
  return msOf(async () => {
    const { transcript } = await farm.client.query({
      transcript: { __args: { attemptId }, totalTurns: true, turns: TURN },
    });
    if (transcript?.totalTurns !== turns)
      throw new Error(`It has ${transcript?.totalTurns} turns, not ${turns}`);
  });
}

export const transcript: Row = (sized) =>
  withFarm(async (farm) => {
    await farm.up(TALKING_NODE);
    const long = await converse(farm, sized(TURNS.long, TURNS.short), 0);
    const short = await converse(farm, TURNS.short, 1);
    const other = await converse(farm, TURNS.short, 2);

    const compare = async (
      where: string,
      timeMs: (opened: Conversation) => Promise<number>,
    ): Promise<Figure[]> => {
      // A third starts the worker thread, so that neither pays for that.
      await repeated(sized(REPEATS), () => timeMs(other));
      const runs = await repeated(sized(REPEATS), async () => ({
        shortMs: await timeMs(short),
        longMs: await timeMs(long),
      }));
      const longMs = runs.map((run) => run.longMs);
      const ratios = quotients(
        longMs,
        runs.map((run) => run.shortMs),
      );
      const what = `Opening a transcript of ${long.turns} turns ${where}`;
      return [
        { what: `${what}, against one of ${short.turns}`, ...summariseSamples(ratios), atMost: 2 },
        { what: `${what}, the first time`, value: ratios[0] ?? NaN, atMost: 2 },
        { what, ...summariseSamples(longMs), unit: 'ms' },
      ];
    };
    const inConsole = await withBrowser(async (browser) => {
      const page = await openConsole(browser, farm, '/');
      return compare('in the console', ({ trialId }) =>
        timeClick(page, `/trials/${trialId}`, ['.turn', '.beside']),
      );
    });
    return [...inConsole, ...(await compare('at the API', (opened) => readMs(farm, opened)))];
  });
