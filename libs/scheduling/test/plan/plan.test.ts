import { expect, test } from 'vitest';
import { planExperiment } from '#libs/scheduling/plan';
import { computeWarmKey, experimentSchema, planTrials, resolveModel } from '#libs/core/spec';
import { listModelWork } from '#libs/scheduling/steps';

const MINUTE = 60_000;
const agent = { kind: 'opencode', version: '1.0.0' };
const node = (name, more) => ({
  name,
  hardware: name,
  labels: {},
  roles: ['run'],
  engines: ['e'],
  slots: 1,
  available: true,
  ...more,
});
const past = (name, modelId, minutes, more) => ({
  node: name,
  modelId,
  agent,
  task: 't0',
  count: 20,
  meanMs: minutes * MINUTE,
  ...more,
});

function plan(nodes, trials, { tasks = 60, checks, sourcesOf, fits, speeds = [], ...keys } = {}) {
  const models = { a: { engine: 'e', id: 'a' }, b: { engine: 'e', id: 'b' } };
  const spec = {
    ...experimentSchema.parse({
      name: 'x',
      tasks: ['t'],
      models,
      agents: { oc: { kind: 'opencode' } },
      ...keys,
    }),
    tasks: Array.from({ length: tasks }, (_, index) => ({ name: `t${index}`, hash: `h${index}` })),
    weights: {},
  };
  return planExperiment(spec, {
    nodes,
    workByModel: listModelWork({ id: 'x', spec, exclusions: [] }),
    history: { trials, loads: [] },
    speeds: speeds.map((speed) => ({
      ...speed,
      warmKey: computeWarmKey(resolveModel(spec, speed.model, null)),
    })),
    fits,
    sources: sourcesOf?.(spec),
    checks: checks ?? { sound: new Set(spec.tasks.map(({ hash }) => hash)), recentMs: [] },
  });
}

test('on one node, the time is that of its earlier trials on these tasks, and of the loads', () => {
  expect(
    plan([node('n')], [past('n', 'a', 2), past('n', 'a', 9, { task: 'other' }), past('n', 'b', 4)]),
  ).toMatchObject({
    trials: 120,
    loads: 2,
    expectedMs: (60 * 2 + 60 * 4 + 1) * MINUTE,
    worstMs: (120 * 20 + 1) * MINUTE,
    timings: [{ measuredTrials: 20, sameTasks: true }, { measuredTrials: 20 }],
  });
});

test.each([60, 6000])(
  'a node that is three times as fast gets about three times as many of %i tasks',
  (tasks) => {
    const history = ['a', 'b'].flatMap((id) => [past('fast', id, 1), past('slow', id, 3)]);
    const { nodes, expectedMs } = plan([node('fast'), node('slow')], history, { tasks, placement: 'any' });
    expect(nodes[0].trials / (2 * tasks)).toBeCloseTo(0.75, 1);
    expect(expectedMs / (2 * tasks * 0.75 * MINUTE)).toBeCloseTo(1, 1);
  },
);

test('hundreds of models on two loads take the sum of their times', () => {
  const models = Object.fromEntries(
    Array.from({ length: 300 }, (_, seed) => [
      `m${seed}`,
      { engine: 'e', id: 'ab'[seed % 2], sampler: { seed } },
    ]),
  );
  const { nodes, loads, expectedMs } = plan([node('n')], [past('n', 'a', 2), past('n', 'b', 4)], { models });
  expect(loads).toBe(2);
  expect(nodes[0].trials).toBe(300 * 60);
  expect(nodes[0].models.toSorted()).toEqual(Object.keys(models).sort());
  expect(expectedMs / (150 * 60 * (2 + 4) * MINUTE)).toBeCloseTo(1, 3);
});

test('without history there is no expected time, and a model that never ran counts at the wall limit', () => {
  expect(plan([node('n')], [])).toMatchObject({ expectedMs: null, worstMs: 2401 * MINUTE });
  expect(plan([node('n')], [past('n', 'a', 2)])).toMatchObject({
    expectedMs: (60 * 2 + 60 * 20 + 1) * MINUTE,
    timings: [{ unmeasuredAgents: [] }, { unmeasuredAgents: ['oc'] }],
  });
});

test.each([
  ['like', 120],
  ['any', 120],
  ['each', 180],
])('under `%s`, a model goes only to nodes with its engine', (placement, trials) => {
  const models = { a: { engine: 'e', id: 'a' }, b: { engine: 'f', id: 'b' } };
  const planned = plan([node('one'), node('both', { engines: ['e', 'f'] })], [], { models, placement });
  expect([planned.trials, planned.nodes[0].trials + planned.nodes[1].trials]).toEqual([trials, trials]);
  expect(planned.nodes[0].models).not.toContain('b');
});

test("a node's trials are counted rightly where models have unlike numbers of arms", () => {
  const arms = { exclude: [{ model: 'b', variant: 'y' }] };
  const { trials, nodes } = plan([node('n')], [], { variants: { x: {}, y: {} }, arms });
  expect([trials, nodes[0].trials]).toEqual([180, 180]);
});

test('models that differ only in their sampler share a load', () => {
  const models = { a: { engine: 'e', id: 'a' }, b: { engine: 'e', id: 'a', sampler: { temperature: 1 } } };
  expect(plan([node('n')], [], { models }).loads).toBe(1);
});

test('a plan says what would wait, and what preflight would stop', () => {
  const models = { a: { engine: 'e', id: 'a', context: 4096 }, b: { engine: 'f', id: 'b' } };
  expect(plan([node('n', { available: false })], [], { models })).toMatchObject({
    worstMs: null,
    warnings: [/wait for n/, /has the engine "f"/, /below minContext/].map((text) =>
      expect.stringMatching(text),
    ),
  });
});

test('the time includes the checks of the tasks that the farm does not know to be sound', () => {
  const nodes = [node('n', { roles: ['run', 'grade'] })];
  const trials = [past('n', 'a', 2), past('n', 'b', 4)];
  const checks = { sound: new Set(['h0', 'h1']), recentMs: [MINUTE, 3 * MINUTE] };
  const planned = plan(nodes, trials, { checks });
  expect(planned.checks).toEqual({ tasks: 58, ms: 58 * MINUTE, measuredChecks: 2 });
  expect(planned.expectedMs - plan(nodes, trials).expectedMs).toBe(58 * MINUTE);
  expect(plan(nodes, trials, { checks, preflight: { tasks: 'skip' } }).checks.tasks).toBe(0);
});

test('with reuse, the time and the loads are those of the trials that must run', () => {
  const history = [past('n', 'a', 2), past('n', 'b', 4)];
  const source = { attempt: { wallMs: 2 * MINUTE }, keepsJudgement: true, weightsUnverified: false };
  const sourcesOf = (spec) =>
    planTrials(spec).map((trial, index) =>
      index < 90 ? { trial, kind: 'reuse', source } : { trial, kind: 'run' },
    );
  expect(plan([node('n')], history, { reuse: true, sourcesOf })).toMatchObject({
    trials: 120,
    toRun: 30,
    loads: 1,
    expectedMs: (30 * 4 + 0.5) * MINUTE,
    nodes: [{ trials: 30 }],
    reuse: { isOn: true, trials: 90, savedMs: 180 * MINUTE },
  });
  expect(plan([node('n')], history, { sourcesOf })).toMatchObject({
    toRun: 120,
    loads: 2,
    reuse: { isOn: false, trials: 90 },
  });
});

test('stopping is expected to save most of a large plan, and nothing of a small one', () => {
  const decisions = [{ name: 'd', baseline: { model: 'a' }, candidate: { model: 'b' }, minLowerBound: 0 }];
  const stoppingOf = (tasks, repetitions) =>
    plan([node('n')], [], { tasks, repetitions, decisions, stopEarly: 'decisions' }).stopping;
  const { ifAlike, ifApart } = stoppingOf(80, 5);
  expect(ifAlike / 800).toBeCloseTo(0.33, 0.7);
  expect(ifApart / 800).toBeCloseTo(0.15, 1);
  expect(stoppingOf(10, 1)).toEqual({ ifAlike: 20, ifApart: 20 });
});

const speedOf = (name, model, prefillPerSecond, decodePerSecond) => ({
  node: name,
  hardware: name,
  model,
  context: null,
  points: [{ promptTokens: 512, prefillPerSecond, decodePerSecond }],
});

test('measured speed times what has never run, on the same hardware, and history still comes first', () => {
  const speeds = [
    speedOf('twin', 'a', 1000, 100),
    speedOf('twin', 'b', 1000, 100),
    speedOf('other', 'a', 1, 1),
  ];
  // 25,000 tokens are read and 6,000 written.
  expect(plan([node('n', { hardware: 'twin' })], [past('n', 'b', 4)], { speeds })).toMatchObject({
    expectedMs: 60 * 85_000 + (60 * 4 + 1) * MINUTE,
    timings: [{ speedKnownOn: ['n'] }, { speedKnownOn: [] }],
    warnings: [],
  });
  expect(plan([node('n')], [], { speeds }).expectedMs).toBeNull();
});

test('a node whose speed leaves few turns is warned of, once for the models of one load', () => {
  const models = { a: { engine: 'e', id: 'a' }, b: { engine: 'e', id: 'a', sampler: { temperature: 1 } } };
  const speeds = [speedOf('slow', 'a', 20, 3), speedOf('fast', 'a', 1000, 100)];
  const warningsWith = (keys) => plan([node('slow'), node('fast')], [], { speeds, models, ...keys }).warnings;
  // The first turn takes 400 s, and each later one 150 s.
  expect(warningsWith()).toEqual([
    'a and 1 more: At its measured speed, the wall limit leaves slow time for only about 6 turns. For 20 turns, set `limits.wall` to 55m or more, or leave that node out with `nodes`.',
  ]);
  expect(warningsWith({ limits: { turns: 5 } })).toEqual([]);
  expect(warningsWith({ agents: { none: { kind: 'noop' } } })).toEqual([]);
});

test('past the deepest measurement, a token takes ever longer', () => {
  const flat = speedOf('n', 'a', 1000, 100);
  const falling = {
    ...flat,
    points: [...flat.points, { promptTokens: 1512, prefillPerSecond: 1000, decodePerSecond: 50 }],
  };
  const msWith = (speed) =>
    plan([node('n')], [], {
      speeds: [speed],
      models: { a: { engine: 'e', id: 'a' } },
      tasks: 1,
      limits: { turns: 1 },
    }).expectedMs;
  expect(msWith(falling) - msWith(flat)).toBe((300 * (6000 - 512)) / 100);
});

const inTools = ['a', 'b'].map((id) => past('n', id, 3, { engineShare: 0.6 }));
const roomFor = (...largest) =>
  new Map(
    ['a', 'b'].map((model, index) => [
      model,
      new Map([['n', { verdict: 'FITS', memory: { largestOverlap: largest[index] } }]]),
    ]),
  );
const gainOfTwo = 2 / (0.4 + 0.6 * 1.6);

test('a node that overlaps gains only the measured time in tools, and nothing at the worst', () => {
  const overlapping = [node('n', { overlap: 2 })];
  const { expectedMs, worstMs } = plan(overlapping, inTools);
  expect(expectedMs / MINUTE).toBeCloseTo(360 / gainOfTwo + 1);
  expect(worstMs).toBe(2401 * MINUTE);
  expect(plan(overlapping, [past('n', 'a', 3), past('n', 'b', 3)]).expectedMs).toBe(361 * MINUTE);
  expect(plan(overlapping, inTools, { tasks: 1 }).expectedMs).toBe(7 * MINUTE);
});

test('a plan advises the overlap that every model has the memory for, and says what it saves', () => {
  const { overlap } = plan([node('n')], inTools, { fits: roomFor(2, 8) });
  expect(overlap.nodes).toEqual([
    { node: 'n', overlap: 2, toolShare: expect.closeTo(0.4), savedShare: expect.closeTo(1 - 1 / gainOfTwo) },
  ]);
  expect(overlap.savedMs / MINUTE).toBeCloseTo(360 - 360 / gainOfTwo);
  expect(plan([node('n')], inTools, { fits: roomFor(8, 8) }).overlap.nodes[0].overlap).toBe(3);
  expect(plan([node('n')], inTools, { fits: roomFor(1, 8) }).overlap).toBeNull();
  expect(plan([node('n', { overlap: 3 })], inTools, { fits: roomFor(8, 8) }).overlap).toBeNull();
  expect(plan([node('n')], [], { fits: roomFor(2, 2) }).overlap).toMatchObject({
    nodes: [{ overlap: 2, toolShare: null }],
    savedMs: null,
  });
});
