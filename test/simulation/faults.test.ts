import { sum } from 'd3-array';
import { afterEach, expect, test, vi } from 'vitest';
import * as steps from '#libs/scheduling/steps';
import * as store from '#libs/store/ledger';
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
