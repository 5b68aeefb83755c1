import fc from 'fast-check';
import { expect, test } from 'vitest';
import { firstComeFirstServed, simulate } from '#libs/scheduling/placement';

const MINUTE = 60_000;

// The benchmark's row `placement` has this farm too, with other seeds.
const SEEDS = Array.from({ length: 20 }, (_, seed) => seed);
const FARM = {
  nodes: [1, 2, 3, 4].map((speed) => ({ name: `n${speed}`, speed })),
  models: Array.from({ length: 7 }, (_, index) => ({
    name: `m${index}`,
    loadMs: 8 * MINUTE,
    trialMs: 12 * MINUTE,
  })),
  tasks: 20,
  taskSpread: 0.4,
  trialSpread: 0.2,
};

function summary(more) {
  const outcomes = SEEDS.map((seed) => simulate({ ...FARM, seed, ...more }));
  const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
  const ratios = outcomes.map(({ makespanMs, lowerBoundMs }) => makespanMs / lowerBoundMs);
  const loads = outcomes.map((outcome) => outcome.loads);
  return {
    ratio: mean(ratios),
    worstRatio: Math.max(...ratios),
    loads: mean(loads),
    mostLoads: Math.max(...loads),
    split: Math.max(...outcomes.map(({ split }) => split)),
    allWork: outcomes.every(
      ({ nodes, unfinished }) => unfinished === 0 && nodes.every(({ trials }) => trials > 0),
    ),
  };
}

test('under `any`, staying warm is near the lower bound with few loads, and first come, first served is not', () => {
  const warm = summary({ placement: 'any' });
  expect(warm.allWork).toBe(true);
  expect(warm.ratio).toBeLessThan(1.05);
  expect(warm.mostLoads).toBeLessThanOrEqual(12);

  const baseline = summary({ placement: 'any', policy: firstComeFirstServed });
  expect(baseline.ratio).toBeGreaterThan(1.5);
  expect(baseline.loads).toBeGreaterThan(100);
});

test('under `like`, no task is split, and each node loads each model about once', () => {
  const like = summary({ placement: 'like' });
  expect(like).toMatchObject({ allWork: true, split: 0 });
  expect(like.loads).toBeLessThan(32);
  expect(like.ratio).toBeLessThan(1.17);
});

test.each(['any', 'like'])('under `%s`, the caution of many nodes leaves no block untaken', (placement) => {
  const nodes = Array.from({ length: 24 }, (_, index) => ({
    name: `n${index}`,
    speed: 1 + (index % 4),
    hardware: `kind${index % 2}`,
  }));
  const outcome = simulate({ ...FARM, nodes, placement, seed: 0, pollMs: 5 * MINUTE });
  expect(outcome.unfinished).toBe(0);
});

test('on any farm whose nodes come back, every trial is run', () => {
  const minutes = (min, max) => fc.integer({ min, max }).map((count) => count * MINUTE);
  const node = fc.record({
    speed: fc.integer({ min: 1, max: 8 }),
    hardware: fc.constantFrom('x', 'y', 'z'),
    slots: fc.integer({ min: 1, max: 3 }),
    absences: fc.array(
      fc.tuple(minutes(0, 200), minutes(1, 300)).map(([fromMs, ms]) => ({ fromMs, untilMs: fromMs + ms })),
      { maxLength: 1 },
    ),
  });
  const named = (one, maxLength) =>
    fc
      .array(one, { minLength: 1, maxLength })
      .map((all) => all.map((entry, index) => ({ ...entry, name: `n${index}` })));
  const scenario = fc.record({
    seed: fc.nat(),
    nodes: named(node, 4),
    models: named(fc.record({ loadMs: minutes(0, 20), trialMs: minutes(1, 60) }), 4),
    tasks: fc.integer({ min: 1, max: 8 }),
    trialsPerBlock: fc.integer({ min: 1, max: 3 }),
    placement: fc.constantFrom('any', 'like', 'each'),
    taskSpread: fc.constantFrom(0, 0.8),
    pollMs: fc.constant(5 * MINUTE),
  });
  fc.assert(
    fc.property(scenario, (given) => void expect(simulate(given).unfinished).toBe(0)),
    { seed: 1, numRuns: 300 },
  );
});
