import { afterAll, beforeAll, expect, test } from 'vitest';
import { until } from '#rig';
import { download, Farm } from '../support/farm.js';
import { modelsOf, nodeOf, run, setOf, startFleet, tasksOf, warningsOf } from '../support/fleet.js';
import { ASK, experiment, shell, SOLVE } from '../support/specs.js';

const farm = new Farm();
beforeAll(() => startFleet(farm));
afterAll(() => farm.destroy());

test('under `like`, several nodes share the work, and each task stays on one kind', async () => {
  const { trials } = await run(farm, experiment(tasksOf(4), { models: modelsOf(['c', 'd']) }));
  expect(setOf(trials.map(nodeOf)).length).toBeGreaterThan(1);
  expect(setOf(trials.map((trial) => `${trial.task} ${nodeOf(trial)}`))).toHaveLength(4);
});

test('under `each`, every matching node runs the matrix, in its own way where the model says so', async () => {
  const perNode = { n4: { engine: 'second', id: 'other' } };
  const { id, trials } = await run(
    farm,
    experiment(['t'], {
      models: modelsOf(['a'], { perNode }),
      placement: 'each',
      nodes: { labels: { fast: 'true' } },
    }),
  );
  const {
    experiment: {
      trials: { nodes: served },
    },
  } = await farm.graphql(
    'query ($id: ID!) { experiment(id: $id) { trials { nodes { node attempts { node engine modelId } } } } }',
    { id },
  );
  expect(served).toEqual([
    { node: 'n3', attempts: [{ node: 'n3', engine: 'scripted', modelId: 'a' }] },
    { node: 'n4', attempts: [{ node: 'n4', engine: 'second', modelId: 'other' }] },
  ]);
  expect(await warningsOf(farm, id)).toContainEqual({
    code: 'SERVED_DIFFERENTLY',
    message: 'On n4, "a" was other on the engine "second".',
  });
  expect(await download(trials[0].attempts[0], 'engine.log')).toBe('request with 1 messages "t"\n');
});

test('an auxiliary model is warm beside the main one, and answers to its own id', async () => {
  const agents = {
    a: shell(`${ASK} && echo title | TRIALFARM_MODEL=$TRIALFARM_AUXILIARY_MODEL ${ASK} && ${SOLVE}`),
  };
  const { trials, loads } = await run(
    farm,
    experiment(['t'], {
      models: modelsOf(['a'], { auxiliary: { id: 'small' } }),
      agents,
      nodes: { names: ['n4'] },
    }),
  );
  expect(loads.flat()).toEqual(['a,small']);
  const [attempt] = trials[0].attempts;
  expect(await download(attempt, 'engine.log')).toBe('request with 1 messages "t"\n');
  expect(await download(attempt, 'auxiliary-engine.log')).toBe('request with 1 messages "title\\n"\n');
});

test("a higher priority takes over at a block's end", async () => {
  const on = { models: modelsOf(['a']), nodes: { names: ['n3'] } };
  const low = await farm.submit(experiment(tasksOf(8), on));
  await until('one is done', async () => (await farm.experiment(low)).counts.accepted > 0);
  const [urgent] = await farm.run(experiment(['urgent'], { ...on, models: modelsOf(['b']), priority: 1 }));
  await farm.succeed('cancel', low);
  const before = (await farm.finish(low))
    .flatMap(({ attempts }) => attempts)
    .filter(({ startedAt }) => startedAt < urgent.attempts[0].startedAt);
  expect(setOf(before.map(({ ending }) => ending))).toEqual(['EXITED']);
  expect(before.length).toBeLessThan(8);
});

test('an experiment that no node can serve says what it waits for, and `nodes` lists the farm', async () => {
  const id = await farm.submit(
    experiment(['t'], { models: modelsOf(['a']), nodes: { labels: { site: 'moon' } } }),
  );
  expect(await until('it says why', async () => (await farm.experiment(id)).stateReason)).toBe(
    `Model "a" waits for a node with an engine named "scripted" and the label site: moon. The farm's engines: scripted, second.`,
  );
  expect(await farm.succeed('nodes')).toMatch(
    /n4 +│ idle +│ n4 +│ run, grade │ 0\/1 +│ scripted, second │ a, small/,
  );
});
