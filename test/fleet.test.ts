import { afterAll, beforeAll, expect, test } from 'vitest';
import { download, Farm, outline } from './support/farm.js';
import { NodeProcess } from './support/node-process.js';
import { ASK, experiment, shell, SOLVE } from './support/specs.js';
import { until } from './support/until.js';

const SPEEDS = { n1: 1, n2: 2, n3: 3, n4: 4 };
const SEVEN = ['a', 'b', 'c', 'd', 'e', 'f', 'g'];
const REPLY_TOKENS = 300;
const script = JSON.stringify({ conversations: [{ replies: [{ text: 'word'.repeat(REPLY_TOKENS) }] }] });

const farm = new Farm();
afterAll(() => farm.destroy());
beforeAll(async () => {
  farm.write(Object.fromEntries([...SEVEN, 'small', 'other'].map((id) => [`scripts/${id}.yaml`, script])));
  await farm.succeed('up', '--no-node');
  const nodes = Object.entries(SPEEDS).map(([name, speed]) => {
    // At speed 1, a reply takes 3 s, and so does a load.
    const scripted = {
      kind: 'scripted',
      scripts: 'scripts',
      tokensPerSecond: 100 * speed,
      loadTime: `${3000 / speed}ms`,
    };
    const own = speed === 4 ? { engines: { scripted, second: scripted } } : {};
    return new NodeProcess(farm, {
      name,
      labels: { fast: `${speed > 2}` },
      engines: { scripted },
      ...own,
    }).start();
  });
  for (const node of nodes) await node.online();
});

const modelsOf = (ids, more = {}) =>
  Object.fromEntries(ids.map((id) => [id, { engine: 'scripted', id, ...more }]));
const tasksOf = (count) => Array.from({ length: count }, (_, index) => `t${index}`);
const nodeOf = ({ attempts }) => attempts[0].node;
const setOf = (values) => [...new Set(values)].sort();

/** Runs an experiment, and gives its trials and what each node loaded for it. */
async function run(spec) {
  const since = new Date().toISOString();
  const id = await farm.submit(spec);
  const trials = await farm.finish(id, 400_000);
  expect(setOf(trials.map(outline))).toEqual(['ACCEPTED: EXITED PASS']);
  const { nodes } = await farm.graphql('{ nodes { name loads { modelIds createdAt } } }');
  const loads = nodes.map(({ loads }) =>
    loads.filter(({ createdAt }) => createdAt > since).map(({ modelIds }) => modelIds.join()),
  );
  return { id, trials, loads };
}

async function warningsOf(id) {
  const { matrix } = await farm.experiment(
    id,
    'matrix(rows: ["model"]) { cells { warnings { code message } } }',
  );
  const ofTheSample = ['FEW_TASKS', 'DEGENERATE_INTERVAL'];
  return matrix.cells.flatMap(({ warnings }) => warnings).filter(({ code }) => !ofTheSample.includes(code));
}

// First, while no speed is known: once it is, twelve tasks are too few to be worth the slowest node's loads.
test(
  'under `like`, each task and repetition stays on one kind, and each node loads each model about once',
  { timeout: 420_000 },
  async () => {
    const models = modelsOf(SEVEN, { context: 4096 });
    const { id, trials, loads } = await run(experiment(tasksOf(6), { models, repetitions: 2 }));
    expect(setOf(trials.map(nodeOf))).toEqual(Object.keys(SPEEDS));
    expect(setOf(trials.map((trial) => `${trial.task}/${trial.repetition} ${nodeOf(trial)}`))).toHaveLength(
      12,
    );
    for (const own of loads) expect(setOf(own)).toEqual(SEVEN);
    expect(loads.flat().length).toBeLessThanOrEqual(4 * 7 + 4);
    // Two repetitions of a task may meet two kinds of node, whose engines differ in their flags.
    const warnings = (await warningsOf(id)).filter(
      ({ message }) => !message.includes('differ in engine flags'),
    );
    expect(setOf(warnings.map(({ code }) => code))).toEqual(['SCRIPTED']);
  },
);

test(
  'under `any`, four unlike nodes all work, and finish seven models with at most twelve loads',
  { timeout: 420_000 },
  async () => {
    const { id, trials, loads } = await run(
      experiment(tasksOf(6), { models: modelsOf(SEVEN), placement: 'any' }),
    );
    expect(trials).toHaveLength(42);
    expect(setOf(trials.map(nodeOf))).toEqual(Object.keys(SPEEDS));
    expect(loads.flat().length).toBeLessThanOrEqual(12);
    expect(setOf((await warningsOf(id)).map(({ code }) => code))).toEqual(['MIXED_HARDWARE', 'SCRIPTED']);
  },
);

test('under `each`, every matching node runs the matrix, in its own way where the model says so', async () => {
  const perNode = { n4: { engine: 'second', id: 'other' } };
  const { id, trials } = await run(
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
  expect(await warningsOf(id)).toContainEqual({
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
