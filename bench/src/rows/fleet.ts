import { group } from 'd3-array';
import { firstComeFirstServed, type Scenario, simulate } from '#libs/scheduling/placement';
import { NodeProcess } from '#rig';
import type { Figure, Row } from '../figure.js';
import { NO_PREFLIGHT, scriptOf, findSpans, specOf, finish, withFarm } from '../trials.js';

const TASKS = 60;
/** At speed 1, so that the fastest node's take 5 s. With shorter ones, four nodes saturate a machine of two cores. */
const TRIAL_SECONDS = 20;
const REPLY_TOKENS = 6000;

export function buildFleet(placement: 'any' | 'like', tasks: number, trialMs: number): Scenario {
  return {
    seed: 0,
    nodes: [1, 2, 3, 4].map((speed) => ({ name: `n${speed}`, speed })),
    models: [...'abcdefg'].map((name) => ({ name, trialMs, loadMs: 3 * trialMs })),
    tasks,
    placement,
  };
}

/** On a new farm, which knows no speed and has nothing warm. */
function measure(placement: 'any' | 'like', tasks: number, trialMs: number): Promise<Figure[]> {
  const scenario = buildFleet(placement, tasks, trialMs);
  const { nodes, models } = scenario;
  return withFarm(async (farm) => {
    const script = scriptOf({ text: 'word'.repeat(REPLY_TOKENS) });
    farm.write(Object.fromEntries(models.map(({ name }) => [`scripts/${name}.yaml`, script])));
    await farm.succeed('up', '--no-node');
    for (const { name, speed } of nodes) {
      const pace = {
        tokensPerSecond: (speed * REPLY_TOKENS * 1000) / trialMs,
        loadTime: `${(3 * trialMs) / speed}ms`,
      };
      const engines = { scripted: { kind: 'scripted', scripts: 'scripts', ...pace } };
      await new NodeProcess(farm, { name, engines }).start().online();
    }
    const served = Object.fromEntries(models.map(({ name }) => [name, { engine: 'scripted', id: name }]));
    const id = await farm.submit(specOf(tasks, { models: served, placement, preflight: NO_PREFLIGHT }));
    const submittedMs = Date.now();
    await finish(farm, id);
    const byNode = group(await findSpans(farm, id), ({ node }) => node);
    const endsMs = [...byNode.values()].map((spans) => (spans.at(-1)?.endMs ?? NaN) - submittedMs);
    const { dividedBoundMs, makespanMs } = simulate({ ...scenario, policy: firstComeFirstServed });
    const what = `4 nodes, 7 models of ${tasks} blocks, under \`${placement}\`, against`;
    const over = (ms: number): Pick<Figure, 'value' | 'spread'> => ({
      value: Math.max(...endsMs) / ms,
      spread: endsMs.map((endMs) => endMs / ms),
    });
    const shares = nodes.map(({ name }) => byNode.get(name)?.length ?? 0).join(':');
    return [
      {
        what: `${what} the divided bound, with the trials shared ${shares}`,
        ...over(dividedBoundMs),
        atMost: 1.1,
      },
      { what: `${what} first come, first served (simulated)`, ...over(makespanMs) },
    ];
  });
}

export const fleet: Row = async (sized) => {
  const tasks = sized(TASKS);
  const trialMs = 1000 * sized(TRIAL_SECONDS);
  return [...(await measure('any', tasks, trialMs)), ...(await measure('like', tasks, trialMs))];
};
