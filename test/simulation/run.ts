import { greatest, sum } from 'd3-array';
import { vi } from 'vitest';
import { experimentSchema, freezeSpec } from '#libs/core/spec';
import * as store from '#libs/store/ledger';
import { resolvedTask } from '../../libs/core/test/tasks.js';
import { newLedger } from '../../libs/store/test/support.js';
import { prepareDatabase, SimulatedFarm } from './farm.js';
import { FAULT_EVERY_MS, FAULTS, PATIENCE_MS, steer } from './faults.js';
import { audit, listLeftovers, watch } from './promises.js';

const EXPERIMENTS_AT_ONCE = 2;
/** With no faults, and no agent's start for this long, a farm is stuck. */
const STUCK_MS = 90_000;
const TASKS = ['t0', 't1', 't2', 't3'].map((name) => resolvedTask(name));

/** Each round has a candidate of its own, and every second one reuses the baseline of the round before, which may still run. */
function specOf(round, repetitions, network) {
  const rule = {
    name: 'gain',
    baseline: { model: 'right' },
    candidate: { model: 'mixed' },
    minUplift: 0.1,
    minTasks: 4,
  };
  const given = experimentSchema.parse({
    name: `round-${round}`,
    tasks: ['t'],
    models: {
      right: { engine: 'e', id: 'right', maxOutput: 100 + Math.floor(round / 2) },
      mixed: { engine: 'e', id: 'mixed', maxOutput: 100 + round },
    },
    agents: { a: { kind: 'noop' } },
    preflight: { agents: 'skip', tasks: 'skip' },
    repetitions,
    placement: network.pick(['like', 'any']),
    priority: network.between(0, 1),
    // Where this differs, a reused attempt is graded anew.
    findings: network.pick([{}, { FALSE_COMPLETION: 'taint' }]),
    patience: `${PATIENCE_MS}ms`,
    retries: 50,
    reuse: true,
    stopEarly: ['decisions'],
    decisions: [{ ...rule, mayDiffer: ['hardware'] }],
  });
  return freezeSpec(given, TASKS, 'round.yaml');
}

/** Keeps a new farm busy until it has had this many faults, and then lets it finish. Gives the promises that it broke. */
export async function simulateFaults({ seed, faults, repetitions = 4 }) {
  const ledger = await newLedger();
  await prepareDatabase(ledger);
  for (const summary of TASKS) {
    await store.recordTask(ledger, { summary, prompt: 'Do it.' }, []);
    await store.recordTaskInput(ledger, summary.hash, summary.hash);
  }
  vi.useFakeTimers({ toFake: ['Date'] });
  const farm = new SimulatedFarm(ledger, seed);
  const { network, clock } = farm;
  let open = [];
  let rounds = 0;
  let broken = [];
  await farm.start();
  farm.repeat(4000, () =>
    farm.work(async () => {
      broken = await watch(farm);
      open = (await store.listOpenExperiments(ledger)).map(({ id }) => id);
      if (network.isCalm || open.length >= EXPERIMENTS_AT_ONCE) return;
      open.push((await store.createExperiment(ledger, specOf(rounds++, repetitions, network), null)).id);
      await farm.dispatcher.wakeExperiment(open.at(-1));
    }),
  );
  for (const [kind, strike] of Object.entries(FAULTS))
    farm.repeat(FAULT_EVERY_MS[kind], () => network.strikes(kind, 1) && strike(farm));
  farm.repeat(40_000, () => !network.isCalm && open.length > 0 && steer(farm, open));

  const isBroken = () => farm.errors.length + broken.length > 0;
  await farm.runUntil(() => isBroken() || sum(Object.values(network.faults)) >= faults);
  network.isCalm = true;
  // The farm must end its experiments without one of its nodes, and collect that node's work when it is back.
  const countRunning = ({ spool }) => [...spool.values()].filter((run) => run && !run.end).length;
  const calmMs = clock.nowMs;
  await farm.runUntil(
    () => isBroken() || farm.nodes.some(countRunning) || clock.nowMs > calmMs + PATIENCE_MS,
  );
  const gone = greatest(farm.nodes, countRunning);
  gone.crash(Infinity);
  const finish = (isDone) => {
    const sinceMs = clock.nowMs;
    return farm.runUntil(
      () =>
        isBroken() || isDone() || clock.nowMs > Math.max(sinceMs, farm.runs.at(-1)?.startMs ?? 0) + STUCK_MS,
    );
  };
  await finish(() => open.length === 0);
  const unended = open.map((id) => `Never ends: ${id}.`);
  network.mend(gone.name);
  if (unended.length === 0) await finish(() => listLeftovers(farm).length === 0);
  vi.useRealTimers();

  if (isBroken() || unended.length > 0)
    return { faults: network.faults, broken: isBroken() ? [...farm.errors, ...broken] : unended };
  return { faults: network.faults, ...(await audit(farm)) };
}
