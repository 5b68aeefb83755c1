import fc from 'fast-check';
import { expect, test } from 'vitest';
import { simulate } from '#libs/scheduling/placement';
import { dividedBoundMs, lowerBoundMs } from '../../src/placement/simulator/bound.js';

/** Tries every way to give the tasks to the nodes. */
function findBestMs(speeds, loadMs, [first, ...rest], workMs = speeds.map(() => 0)) {
  if (first === undefined) return Math.max(...workMs.map((ms, index) => ms && (loadMs + ms) / speeds[index]));
  return Math.min(
    ...speeds.map((_, index) => findBestMs(speeds, loadMs, rest, workMs.with(index, workMs[index] + first))),
  );
}

test('the bound for `like` lies between the divided one and the best assignment of whole tasks', () => {
  const some = (max, maxLength) => fc.array(fc.integer({ min: 1, max }), { minLength: 1, maxLength });
  const holds = (speeds, loadMs, lengths) => {
    const nodes = speeds.map((speed, index) => ({ name: `n${index}`, speed }));
    const scenario = { nodes, models: [{ loadMs }], placement: 'like' };
    const rows = lengths.map((ms) => ({ blocks: [{ trialsMs: [ms] }] }));
    expect(lowerBoundMs(scenario, rows)).toBeLessThan(findBestMs(speeds, loadMs, lengths) + 1e-6);
    expect(lowerBoundMs(scenario, rows)).toBeGreaterThan(dividedBoundMs(scenario, rows) - 1e-6);
  };
  fc.assert(fc.property(some(5, 3), fc.nat(50), some(100, 6), holds), { seed: 1, numRuns: 300 });
});

test('three equal tasks on two equal nodes take two turns', () => {
  const nodes = ['a', 'b'].map((name) => ({ name, speed: 1 }));
  const models = [{ name: 'm', loadMs: 0, trialMs: 1000 }];
  expect(simulate({ seed: 0, nodes, models, tasks: 3, placement: 'like' })).toMatchObject({
    makespanMs: 2000,
    lowerBoundMs: expect.closeTo(2000),
    dividedBoundMs: 1500,
  });
});
