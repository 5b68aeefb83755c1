import type { LocalFarm } from '#rig';
import { openConsole, timeClick, withBrowser } from '../console.js';
import { counted, type Figure, msOf, quotients, repeated, type Row, summariseSamples } from '../figure.js';
import {
  countPlanned,
  finishExperiment,
  makeExperiment,
  restartFarm,
  runModelAttempt,
  score,
  settle,
  type Shape,
} from '../large-experiments.js';
import { withModel } from '../trials.js';

const SHAPE = { models: 5, tasks: 100 };
const REPETITIONS = 100;
const REPEATS = 3;

const COUNTS = 'counts { planned accepted rejected invalid errored skipped }';
const INTERVAL = 'interval { low high }';
const WARNINGS = 'warnings { code message }';
const CELLS = `rows columns notes cells { row column ${COUNTS} rate ${INTERVAL} ${WARNINGS} }`;
const HEAD = `name state stateReason finished revision spec ${COUNTS}`;
const DECISIONS = `decisions { name outcome summary gates { name threshold observed passed }
  comparison { difference ${INTERVAL} ${WARNINGS} } }`;
const TRIALS = 'total nodes { id model agent task status mainCause { title } }';

/** The queries that a view sends side by side. */
const OVERVIEW = [HEAD, `matrix(rows: ["model", "agent", "variant"]) { ${CELLS} }`, DECISIONS];
const VIEWS = {
  'Its matrix of models by agents': [`matrix(rows: ["model"], columns: ["agent"]) { ${CELLS} }`],
  'Its first 20 trials': [`trials(first: 20) { ${TRIALS} }`],
  "One arm's first 20 rejected trials": [
    `trials(first: 20, model: "m0", agent: "x", status: REJECTED) { ${TRIALS} }`,
  ],
  'Its failures': [
    'failures { groups { cause { title } trials tasks { name trials } examples tests { name trials } reasons { text } } }',
  ],
};

interface Sizes<Value = string> {
  small: Value;
  large: Value;
}

/** The ids of two experiments with the same tasks, arms and rule, each half done. The small one has one repetition. */
async function makeSizes(farm: LocalFarm, repetitions: number): Promise<Sizes> {
  const make = (name: string, shape: Shape): Promise<string> =>
    makeExperiment(farm, name, { ...shape, unscored: countPlanned(shape) / 2 });
  await runModelAttempt(farm);
  const small = await make('small', { ...SHAPE, repetitions: 1 });
  const large = await make('large', { ...SHAPE, repetitions });
  await settle(farm);
  return { small, large };
}

async function finishSizes(farm: LocalFarm, { small, large }: Sizes): Promise<void> {
  await finishExperiment(farm, small);
  await finishExperiment(farm, large);
  await settle(farm);
}

function openMs(farm: LocalFarm, id: string, queries: string[]): Promise<number> {
  return msOf(() => Promise.all(queries.map((fields) => farm.experiment(id, fields))));
}

async function timeBoth(ids: Sizes, measure: (id: string) => Promise<number>): Promise<Sizes<number>> {
  return { small: await measure(ids.small), large: await measure(ids.large) };
}

/** Each is opened just after one start of the farm, and as the second experiment after another. */
async function timeFirstOpenings(
  farm: LocalFarm,
  ids: Sizes,
): Promise<Record<'cold' | 'warm', Sizes<number>>> {
  const openInTurn = async (first: string, second: string): Promise<[number, number]> => {
    await restartFarm(farm);
    return [await openMs(farm, first, OVERVIEW), await openMs(farm, second, OVERVIEW)];
  };
  const [coldSmall, warmLarge] = await openInTurn(ids.small, ids.large);
  const [coldLarge, warmSmall] = await openInTurn(ids.large, ids.small);
  return { cold: { small: coldSmall, large: coldLarge }, warm: { small: warmSmall, large: warmLarge } };
}

function compareSizes(what: string, runs: Sizes<number>[]): Figure[] {
  const largeMs = runs.map(({ large }) => large);
  const smallMs = runs.map(({ small }) => small);
  return [
    { what: `${what}, against the small one`, ...summariseSamples(quotients(largeMs, smallMs)), atMost: 3 },
    { what, ...summariseSamples(largeMs), unit: 'ms' },
  ];
}

export const opening: Row = (sized) =>
  withModel({ text: 'OK' }, 1000, async (farm) => {
    const repetitions = sized(REPETITIONS, 2);
    const repeats = sized(REPEATS);
    const ids = await makeSizes(farm, repetitions);
    const trials = counted(countPlanned({ ...SHAPE, repetitions }));

    const measureOverview = async (
      state: string,
      between?: (id: string) => Promise<void>,
    ): Promise<Figure[]> => {
      const firsts = await repeated(repeats, () => timeFirstOpenings(farm, ids));
      const timeAgain = (measure: (id: string) => Promise<number>): Promise<Sizes<number>[]> =>
        repeated(3 * repeats, () =>
          timeBoth(ids, async (id) => {
            await between?.(id);
            return measure(id);
          }),
        );
      const again = await timeAgain((id) => openMs(farm, id, OVERVIEW));
      const inConsole = await withBrowser(async (browser) => {
        const page = await openConsole(browser, farm, '/');
        return timeAgain((id) => timeClick(page, `/experiments/${id}`, ['.cell', '.decision']));
      });
      const what = `Opening a ${state} experiment of ${trials} trials`;
      return [
        ...compareSizes(
          `${what}, just after the farm starts`,
          firsts.map(({ cold }) => cold),
        ),
        ...compareSizes(
          `${what}, the first time`,
          firsts.map(({ warm }) => warm),
        ),
        ...compareSizes(`${what}, again${between ? ' after one more score' : ''}`, again),
        ...compareSizes(`${what}, again in the console`, inConsole),
      ];
    };

    const running = await measureOverview('running', (id) => score(farm, id, 1));
    await finishSizes(farm, ids);
    const figures = await measureOverview('finished');
    for (const [what, queries] of Object.entries(VIEWS)) {
      const runs = await repeated(3 * repeats, () => timeBoth(ids, (id) => openMs(farm, id, queries)));
      figures.push(...compareSizes(what, runs));
    }
    return [...figures, ...running];
  });
