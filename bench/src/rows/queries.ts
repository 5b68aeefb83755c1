import pg from 'pg';
import type { LocalFarm } from '#rig';
import { counted, type Figure, summariseSamples, msOf, quotients, repeated, type Row } from '../figure.js';
import { makeExperiment, restartFarm, runModelAttempt, score, settle } from '../large-experiments.js';
import { withModel } from '../trials.js';

const TASKS = 250;
const ARMS = 4;
const REPEATS = 5;

const QUERIES = {
  matrix: `matrix(rows: ["model"], columns: ["agent"]) {
    cells { row column rate counts { accepted rejected } interval { low high } wilson { low high } bootstrap { low high } warnings { code } } }`,
  decision:
    'decisions { outcome summary gates { name observed passed } comparison { difference warnings { code } } }',
};
/** These trials are scored one by one, between the queries. */
const HELD_BACK = REPEATS * Object.keys(QUERIES).length;

const GROUP_BY = `SELECT model, agent, status, count(*) FROM "Trial" t JOIN "Score" s ON s."trialId" = t.id AND revision = 1
  WHERE t."experimentId" = $1 GROUP BY 1, 2, 3`;

async function groupByMs(farm: LocalFarm, id: string): Promise<number> {
  const client = new pg.Client(farm.addresses.database);
  await client.connect();
  await client.query(GROUP_BY, [id]);
  return msOf(() => client.query(GROUP_BY, [id])).finally(() => client.end());
}

export const queries: Row = (sized) =>
  withModel({ text: 'OK' }, 1000, async (farm) => {
    await runModelAttempt(farm);
    const tasks = sized(TASKS, 2);
    const shape = { models: ARMS / 2, tasks, unscored: HELD_BACK };
    const warming = await makeExperiment(farm, 'warming', { ...shape, repetitions: 10 });
    const small = await makeExperiment(farm, 'small', { ...shape, repetitions: 10 });
    const large = await makeExperiment(farm, 'large', { ...shape, repetitions: 100 });
    await settle(farm);

    const figures: Figure[] = [];
    for (const [name, fields] of Object.entries(QUERIES)) {
      const askTwice = async (id: string): Promise<number[]> => {
        const firstMs = await msOf(() => farm.experiment(id, fields));
        await score(farm, id, 1);
        return [firstMs, await msOf(() => farm.experiment(id, fields))];
      };
      const runs = await repeated(sized(REPEATS), async () => {
        await restartFarm(farm);
        // It starts the worker thread.
        await farm.experiment(warming, fields);
        return {
          fewer: await askTwice(small),
          more: await askTwice(large),
          sqlMs: await groupByMs(farm, large),
        };
      });
      const sqlMs = runs.map((run) => run.sqlMs);
      for (const [index, when] of ['asked first', 'asked again after one more score'].entries()) {
        const fewerMs = runs.map(({ fewer }) => fewer[index] ?? NaN);
        const moreMs = runs.map(({ more }) => more[index] ?? NaN);
        const what = `A ${name} at ${counted(tasks * ARMS * 100)} trials, ${when}`;
        figures.push(
          {
            what: `${what}, against ${counted(tasks * ARMS * 10)}`,
            ...summariseSamples(quotients(moreMs, fewerMs)),
            atMost: 12,
          },
          { what: `${what}, against GROUP BY`, ...summariseSamples(quotients(moreMs, sqlMs)), atMost: 5 },
          { what, ...summariseSamples(moreMs), unit: 'ms' },
        );
      }
    }
    return figures;
  });
