import { range, sum } from 'd3-array';
import { afterEach, expect, test, vi } from 'vitest';
import * as steps from '#libs/scheduling/steps';
import * as store from '#libs/store/ledger';
import { watch } from './promises.js';
import { simulateFaults } from './run.js';

const FAULTS = Number(process.env.SIMULATION_FAULTS ?? 10_000);
const SEED = Number(process.env.SIMULATION_SEED ?? 1);

vi.mock('@temporalio/workflow', async (original) => ({
  ...(await original()),
  ...(await import('./temporal.js')).workflowApi,
}));
vi.mock('@temporalio/activity', () => ({
  Context: {
    current: () => ({ info: {}, heartbeat: () => undefined, cancelled: new Promise(() => undefined) }),
  },
}));

afterEach(() => vi.restoreAllMocks());

/** Replaces one of the product's functions. `bug` is given the true one's result, and its arguments. */
function plant(library, name, bug) {
  const original = library[name];
  vi.spyOn(library, name).mockImplementation((...args) => bug(original(...args), ...args));
}

const BUGS = {
  'Lost: a node may forget an attempt that is not yet stored': () =>
    plant(store, 'recordPresence', async (review, _ledger, _node, { spooled }) => ({
      ...(await review),
      delivered: spooled.map(({ attemptId }) => attemptId),
    })),
  'Run again: a first attempt is retried, though no fault ended it': () =>
    plant(steps, 'decideTrialStep', (decision, { attempts }) =>
      decision.step?.kind === 'grade' && attempts.length === 1
        ? { kind: 'start-attempt', number: 2, afterFault: true }
        : decision,
    ),
  'Never ends: a silent node keeps the trials that it has begun': () =>
    plant(steps, 'listAbsentNodes', (absent) => ({ ...absent, begun: [] })),
};

test.each(Object.keys(BUGS))('a planted bug is found. %s', async (name) => {
  BUGS[name]();
  const { broken } = await simulateFaults({ seed: 1, faults: 300, repetitions: 1 });
  expect(broken[0]?.split(':')[0]).toBe(name.split(':')[0]);
});

/** Node `a` is unheard from second 1 to 40, and `b` is always heard. Each run is its node, its second, and its ending. */
function watchHistory(given) {
  const runs = given.map(([node, second, ending], index) => ({
    ...{ attemptId: index, trialId: 't', node, end: { ending } },
    ...{ wasAdmitted: true, askedMs: 1000 * second, startMs: 1000 * second },
  }));
  const report = (node, second) => ({ node, atMs: 1000 * second, spooled: [] });
  return watch({
    runs,
    clock: { nowMs: 41_000 },
    reports: [report('a', 1), report('a', 40), ...range(41).map((second) => report('b', second))],
    orderedMs: new Map(runs.map(({ attemptId, startMs }) => [attemptId, startMs])),
    nodes: [{ spool: new Set(runs.keys()) }],
    ledger: { delivery: { findMany: async () => [] } },
  });
}

test.each([
  ['a replacement after the patience', true, [['b', 20, 'EXITED']]],
  [
    'the retry of a replacement that a fault ended',
    true,
    [
      ['b', 20, 'ENGINE_FAULT'],
      ['b', 45, 'EXITED'],
    ],
  ],
  ['a replacement before the patience', false, [['b', 3, 'EXITED']]],
  [
    'the retry of a replacement that had finished',
    false,
    [
      ['b', 20, 'EXITED'],
      ['b', 25, 'EXITED'],
    ],
  ],
])('after a finished run on a silent node, %s is excused: %s', async (_, isExcused, later) => {
  expect(await watchHistory([['a', 0, 'EXITED'], ...later])).toHaveLength(Number(!isExcused));
});

test(
  `under ${FAULTS} faults (seed ${SEED}), no finished attempt is lost, run again or scored twice, and every experiment ends`,
  { timeout: 300_000 + 60 * FAULTS },
  async () => {
    const { broken, faults, seen } = await simulateFaults({ seed: SEED, faults: FAULTS });
    console.log(faults, seen);
    expect(broken).toEqual([]);
    expect(sum(Object.values(faults))).toBeGreaterThanOrEqual(FAULTS);
    expect(Object.keys(seen).filter((kind) => seen[kind] === 0)).toEqual([]);
  },
);
