import { expect, test } from 'vitest';
import { isExcludedEverywhere, nextModel, place, explainWait } from '#libs/scheduling/placement';

const MINUTE = 60_000;

const node = (name, more) => ({
  name,
  hardware: name,
  labels: {},
  roles: ['run'],
  engines: ['e'],
  slots: 1,
  available: true,
  awayMs: 0,
  warmKey: null,
  memoryBytes: null,
  ...more,
});
const pool = (blocks, more) => ({ hardware: null, node: null, blocks, ...more });
const modelWork = (model, { engine = 'e', weightsBytes = null, ...more } = {}, spec = {}) => ({
  experimentId: 'x',
  model,
  serving: { engine, warmKey: model, weightsBytes },
  perNode: {},
  excludedOn: [],
  trialsPerBlock: 1,
  pools: [pool(20)],
  spec: { nodes: { labels: {} }, placement: 'any', priority: 0, patienceMs: 30 * MINUTE, ...spec },
  ...more,
});
const snapshot = (nodes, workByModel, more) => ({
  nodes,
  workByModel,
  claims: [],
  trialDurations: [],
  loads: [],
  ...more,
});
/** What the first node takes. */
const taken = (nodes, ...rest) => place(nodes[0].name, snapshot(nodes, ...rest))?.modelWork.model ?? null;
const pace = (name, minutes) => ({
  node: name,
  experimentId: 'x',
  model: 'm',
  trials: 10,
  meanMs: minutes * MINUTE,
});
const LIKE = { placement: 'like' };

test('a node finishes its warm model, then takes one that is warm nowhere', () => {
  const nodes = [node('a', { warmKey: 'mine' }), node('b', { warmKey: 'theirs' })];
  const workByModel = ['theirs', 'cold', 'mine'].map((model) => modelWork(model));
  expect(taken(nodes, workByModel)).toBe('mine');
  expect(nextModel('a', snapshot(nodes, workByModel)).model).toBe('cold');
  expect(taken(nodes, workByModel.slice(0, 2))).toBe('cold');
});

test('a higher priority comes before the warm model', () => {
  const workByModel = [modelWork('warm'), modelWork('urgent', { experimentId: 'y' }, { priority: 1 })];
  expect(taken([node('a', { warmKey: 'warm' })], workByModel)).toBe('urgent');
});

test('a node takes only what it can serve', () => {
  const workByModel = [
    modelWork('engine', { engine: 'other' }),
    modelWork('benched', { excludedOn: ['a'] }),
    modelWork('label', {}, { nodes: { labels: { site: 'home' } } }),
    modelWork('name', {}, { nodes: { names: ['b'], labels: {} } }),
    modelWork('each', { pools: [pool(1, { node: 'b' })] }, { placement: 'each' }),
  ];
  expect(taken([node('a')], workByModel)).toBeNull();
  expect(taken([node('a')], [...workByModel, modelWork('fine')])).toBe('fine');
  for (const unable of [{ roles: ['grade'] }, { available: false }])
    expect(taken([node('a', unable)], [modelWork('fine')])).toBeNull();
});

test('memory fit ranks models, and excludes none', () => {
  const small = [node('a', { memoryBytes: 8 })];
  const big = modelWork('big', { weightsBytes: 20 });
  const little = modelWork('little', { weightsBytes: 4 });
  expect([taken(small, [big, little]), taken(small, [big])]).toEqual(['little', 'big']);
});

test('a slow node leaves the last block to a fast one, but only while that is there', () => {
  const last = [modelWork('m', { pools: [pool(1)] })];
  const measured = { trialDurations: [pace('slow', 40), pace('fast', 10)] };
  const slow = node('slow', { warmKey: 'm' });
  expect(taken([slow, node('fast', { warmKey: 'm' })], last, measured)).toBeNull();
  expect(taken([slow, node('fast', { warmKey: 'm', available: false })], last, measured)).toBe('m');
});

test('in a large farm a slow node stops earlier, since one of many last blocks will be long', () => {
  const slowTakes = (count, blocksEach) => {
    const nodes = Array.from({ length: count }, (_, index) => node(`n${index}`, { warmKey: 'm' }));
    const trialDurations = nodes.map(({ name }, index) => pace(name, index === 0 ? 40 : 10));
    return taken(nodes, [modelWork('m', { pools: [pool(blocksEach * (count - 1))] })], { trialDurations });
  };
  expect([slowTakes(10, 5), slowTakes(100, 5), slowTakes(100, 8)]).toEqual(['m', null, 'm']);
});

test('a model is not loaded where a warm node would finish first', () => {
  const nodes = [node('cold'), node('warm', { warmKey: 'm' })];
  const measured = {
    trialDurations: [pace('cold', 1), pace('warm', 1)],
    loads: [{ node: 'cold', warmKey: 'm', meanMs: 5 * MINUTE }],
  };
  expect(
    [4, 40].map((blocks) => taken(nodes, [modelWork('m', { pools: [pool(blocks)] })], measured)),
  ).toEqual([null, 'm']);
});

test('under `like`, work stays on hardware that serves every model, and yields where there is none', () => {
  const workByModel = [modelWork('one', {}, LIKE), modelWork('two', { engine: 'f' }, LIKE)];
  expect(taken([node('partial'), node('full', { engines: ['e', 'f'] })], workByModel)).toBeNull();
  expect(taken([node('partial'), node('other', { engines: ['f'] })], workByModel)).toBe('one');
});

test('under `like`, work waits for the hardware that began it, until patience is used up', () => {
  const tied = modelWork('m', { pools: [pool(1, { hardware: 'gone' })] }, LIKE);
  const after = (minutes) => [node('here'), node('gone', { available: false, awayMs: minutes * MINUTE })];
  expect([taken(after(10), [tied]), taken(after(31), [tied])]).toEqual([null, 'm']);
  expect(explainWait(tied, snapshot(after(10), [tied]))).toBe(
    'Model "m" waits for the hardware on which its tasks began (gone), which is away: gone. Other hardware takes over in 20 min.',
  );
});

test('a model is given up only when every node that matches has benched it', () => {
  const benched = modelWork('m', { excludedOn: ['a'] });
  const withAbsent = [node('a'), node('b', { available: false })];
  expect([[node('a')], withAbsent, []].map((nodes) => isExcludedEverywhere(benched, nodes))).toEqual([
    true,
    false,
    false,
  ]);
  expect(explainWait(benched, snapshot(withAbsent, [benched]))).toBe(
    'Model "m" waits for a node that is away: b.',
  );
});

test('a block goes only to a node that has what its task needs', () => {
  const plain = node('plain');
  const able = node('able', { abilities: ['image'] });
  const workByModel = [modelWork('m', { pools: [pool(20, { needs: ['image'] })] })];
  expect(taken([plain, able], workByModel)).toBeNull();
  expect(taken([able, plain], workByModel)).toBe('m');
});

test('under `like`, hardware of unknown speed takes only the tasks that it can start', () => {
  const nodes = [node('a', { warmKey: 'm' }), node('b')];
  const claims = [{ node: 'a', experimentId: 'x', model: 'm', trials: 1, elapsedMs: 0 }];
  const workByModel = [modelWork('m', {}, LIKE)];
  expect(taken(nodes, workByModel, { claims })).toBeNull();
  expect(taken([{ ...nodes[0], overlap: 2 }, nodes[1]], workByModel, { claims })).toBe('m');
  expect(taken(nodes, workByModel, { claims, trialDurations: [pace('a', 10)] })).toBe('m');
});

test('under `like`, the last task waits while trials vary and there is other work', () => {
  const choose = (deviationMs, tied) =>
    taken(
      [node('a', { warmKey: 'm' }), node('b', { warmKey: 'm' })],
      [
        modelWork('m', { pools: [pool(1)] }, LIKE),
        modelWork(
          'next',
          { pools: [pool(1), pool(tied, { hardware: 'a' }), pool(tied + 1, { hardware: 'b' })] },
          LIKE,
        ),
      ],
      { trialDurations: ['a', 'b'].map((name) => ({ ...pace(name, 10), deviationMs })) },
    );
  expect([choose(0, 10), choose(5 * MINUTE, 10), choose(5 * MINUTE, 0)]).toEqual(['m', 'next', 'm']);
});
