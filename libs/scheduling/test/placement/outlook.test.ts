import { expect, test } from 'vitest';
import { measureIdleness, computeMsLeft } from '#libs/scheduling/placement';

const node = (name, engines = ['llama']) => ({
  name,
  engines,
  hardware: name,
  labels: {},
  roles: ['run'],
  slots: 1,
  available: true,
  awayMs: 0,
  warmKey: 'key',
  memoryBytes: null,
});
const fast = node('fast');
const slow = node('slow');
const other = node('other', ['ollama']);
const ofModel = { experimentId: 'e', model: 'm' };

function situationWith(blocks, claims = []) {
  const modelWork = {
    ...ofModel,
    serving: { engine: 'llama', warmKey: 'key', weightsBytes: null },
    perNode: {},
    excludedOn: [],
    trialsPerBlock: 2,
    pools: [{ hardware: null, node: null, blocks }],
    spec: { nodes: { labels: {} }, placement: 'any', priority: 0, patienceMs: 1000 },
  };
  const trialDurations = [
    ['fast', 1000],
    ['slow', 9000],
  ].map(([name, meanMs]) => ({ ...ofModel, node: name, trials: 50, meanMs }));
  return { nodes: [fast, slow, other], workByModel: [modelWork], claims, trialDurations, loads: [] };
}

test('an idle slot says why', () => {
  const claims = [{ ...ofModel, node: 'fast', trials: 1, elapsedMs: 0 }];
  expect([fast, slow, other].map((one) => measureIdleness(one, 0, situationWith(1)))).toEqual([
    'unclaimed',
    'left_to_others',
    'not_eligible',
  ]);
  expect([fast, slow].map((one) => measureIdleness(one, 0, situationWith(0, claims)))).toEqual([
    'starting',
    'no_work',
  ]);
});

test("the time left is the work over the nodes' summed speed, and unknown without a pace or a node", () => {
  const snapshot = situationWith(50);
  expect(computeMsLeft(snapshot).get('e') / 90_000).toBeCloseTo(1, 1);
  expect(computeMsLeft({ ...snapshot, trialDurations: [] }).size).toBe(0);
  expect(computeMsLeft({ ...snapshot, nodes: [other] }).size).toBe(0);
});

test('a node that overlaps is faster by the measured time in tools, and not by its number of attempts', () => {
  const leftMs = (overlap, engineShare, overlapNow) => {
    const trialDurations = [{ ...ofModel, node: 'fast', trials: 50, meanMs: 1000, engineShare }];
    return computeMsLeft({
      ...situationWith(50),
      nodes: [{ ...fast, overlap, overlapNow }],
      trialDurations,
    }).get('e');
  };
  expect(
    [leftMs(1, 0.6), leftMs(2, 1), leftMs(2, null), leftMs(2, 0.6), leftMs(2, 0)].map(Math.round),
  ).toEqual([100_000, 100_000, 100_000, 68_000, 50_000]);
  expect(leftMs(3, 0.6, 2)).toBeCloseTo(68_000);
});
