import { counted, type Figure, msOf, quotients, repeated, type Row, summariseSamples } from '../figure.js';
import { runModelAttempt, score } from '../large-experiments.js';
import { NO_PREFLIGHT, specOf, withModel } from '../trials.js';

const TASKS = 250;
const MODELS = 4;
const REPETITIONS = 5;
/** Each experiment leaves out other tasks, so that the arms need the fit. */
const POOL_SHARE = 1.2;
const REPEATS = 5;

const QUERY = `{ leaderboard {
  arms { model agent variant rank bestRank worstRank score interval { low high } coverage scored warnings { code } }
  groups { tradeOffs { measure points { arm cost onFront } } } } }`;

type Answer = { leaderboard: { arms: { scored: number }[] } };

/** A campaign grows from 2 experiments to 20. Each brings new arms, so there are ten times as many of those too. */
export const leaderboard: Row = (sized) =>
  withModel({ text: 'OK' }, 1000, async (farm): Promise<Figure[]> => {
    await runModelAttempt(farm);
    const tasks = sized(TASKS, 5);
    const each = tasks * MODELS * REPETITIONS;
    const { tasks: pool } = specOf(Math.round(tasks * POOL_SHARE)) as { tasks: object[] };
    let experiments = 0;

    const measureAt = async (count: number): Promise<number[]> => {
      for (; experiments < count; experiments++) {
        const start = (experiments * 37 + experiments ** 2) % pool.length;
        // No node has this engine, so that nothing runs.
        const models = Array.from({ length: MODELS }, (_, index) => `m${experiments}-${index}`);
        const id = await farm.submit(
          specOf(0, {
            tasks: [...pool, ...pool].slice(start, start + tasks),
            models: Object.fromEntries(models.map((name) => [name, { engine: 'absent', id: name }])),
            repetitions: REPETITIONS,
            preflight: NO_PREFLIGHT,
          }),
        );
        await score(farm, id, each);
      }
      await farm.sql('VACUUM ANALYZE');
      const { arms } = (await farm.graphql<Answer>(QUERY)).leaderboard;
      const seen = arms.reduce((sum, { scored }) => sum + scored, 0);
      if (seen !== count * each + 1) throw new Error(`The leaderboard counts ${seen} trials`);
      return repeated(sized(REPEATS), () => msOf(() => farm.graphql(QUERY)));
    };

    const fewerMs = await measureAt(2);
    const moreMs = await measureAt(20);
    const what = `A leaderboard over ${counted(20 * each)} trials`;
    return [
      {
        what: `${what}, against ${counted(2 * each)}`,
        ...summariseSamples(quotients(moreMs, fewerMs)),
        atMost: 12,
      },
      { what, ...summariseSamples(moreMs), unit: 'ms' },
    ];
  });
