import { sumOf } from '#libs/core/collections';
import { place } from '../place.js';
import type { FarmSnapshot } from '../farm-snapshot.js';
import { dividedBoundMs, lowerBoundMs } from './bound.js';
import {
  claimOf,
  createMachine,
  finishDue,
  heldModel,
  heldTrials,
  interrupt,
  type Machine,
  startClaimed,
} from './machine.js';
import { createQueue, type Queue } from './queue.js';
import type { Outcome, Scenario } from './scenario.js';
import { drawWorkload, PATIENCE_MS } from './workload.js';

const DEFAULT_POLL_MS = 30_000;

interface Farm {
  scenario: Scenario;
  machines: Machine[];
  queue: Queue;
  snapshot: FarmSnapshot;
}

function takeSnapshot({ machines, snapshot }: Farm, nowMs: number): FarmSnapshot {
  snapshot.claims = [];
  for (const machine of machines) {
    machine.view.awayMs = nowMs - (machine.awaySinceMs ?? nowMs);
    const claim = claimOf(machine, nowMs);
    if (claim) snapshot.claims.push(claim);
  }
  return snapshot;
}

/** What a lane does: it claims up to one trial more than the slots, and changes model only when empty. */
function work(farm: Farm, machine: Machine, nowMs: number): void {
  const { policy = place } = farm.scenario;
  const { view } = machine;
  startClaimed(machine, nowMs);
  while (machine.loadEndMs === null && heldTrials(machine) <= view.slots) {
    const choice = policy(view.name, takeSnapshot(farm, nowMs));
    if (!choice || choice.modelWork.model !== (heldModel(machine) ?? choice.modelWork.model)) return;
    machine.claimed.push(farm.queue.claim(choice, view.hardware));
    startClaimed(machine, nowMs);
  }
}

/** Brings one machine up to the present, and returns when it must next be looked at. */
function step(farm: Farm, machine: Machine, nowMs: number): number {
  const { pollMs = DEFAULT_POLL_MS } = farm.scenario;
  finishDue(machine, nowMs, farm.snapshot);
  const absence = machine.node.absences?.find(({ untilMs }) => untilMs > nowMs);
  if (absence && absence.fromMs <= nowMs) {
    if (machine.view.available) interrupt(machine, nowMs);
    const givenUpMs = (machine.awaySinceMs ?? nowMs) + PATIENCE_MS;
    if (nowMs < givenUpMs) return Math.min(givenUpMs, absence.untilMs);
    for (const block of machine.claimed.splice(0)) farm.queue.add(block);
    return absence.untilMs;
  }
  machine.view.available = true;
  machine.awaySinceMs = null;
  work(farm, machine, nowMs);
  const hasFreeSlot = machine.running.length < machine.view.slots;
  return Math.min(
    machine.loadEndMs ?? (hasFreeSlot ? nowMs + pollMs : Infinity),
    absence?.fromMs ?? Infinity,
    ...machine.running.map(({ endMs }) => endMs),
  );
}

/** Whether a trial, a load, a return or the end of patience is still to come. */
function expectsChange(machine: Machine, nowMs: number): boolean {
  if (!machine.view.available) return machine.wakeMs < Infinity;
  return (
    heldModel(machine) !== undefined || (machine.node.absences ?? []).some(({ fromMs }) => fromMs > nowMs)
  );
}

/** Runs one experiment in simulated time, asking the policy just as the ledger does. */
export function simulate(scenario: Scenario): Outcome {
  const { workByModel, rows } = drawWorkload(scenario);
  const blocks = rows.flatMap((row) => row.blocks);
  const bounds = {
    lowerBoundMs: lowerBoundMs(scenario, rows),
    dividedBoundMs: dividedBoundMs(scenario, rows),
  };
  const trials = sumOf(blocks, ({ trialsMs }) => trialsMs.length);
  const machines = scenario.nodes.map(createMachine);
  const { trialDurations = [], pollMs = DEFAULT_POLL_MS } = scenario;
  const snapshot = {
    nodes: machines.map(({ view }) => view),
    workByModel,
    claims: [],
    trialDurations: [...trialDurations],
    loads: [],
  };
  const farm: Farm = { scenario, machines, queue: createQueue(), snapshot };
  for (const block of blocks) farm.queue.add(block);
  // Before anyone asks, so that a node which is away from the start is never counted on.
  for (const machine of machines) if ((machine.node.absences?.[0]?.fromMs ?? 1) <= 0) interrupt(machine, 0);

  let ended = 0;
  let makespanMs = 0;
  let changedMs = 0;
  while (ended < trials && machines.length > 0) {
    const machine = machines.reduce((first, other) => (other.wakeMs < first.wakeMs ? other : first));
    const nowMs = machine.wakeMs;
    if (nowMs === Infinity) break;
    if (machines.some((other) => expectsChange(other, changedMs))) changedMs = nowMs;
    // Every node has asked since the last change, and none took anything.
    else if (nowMs > changedMs + pollMs) break;
    const before = machine.trials;
    machine.wakeMs = step(farm, machine, nowMs);
    ended += machine.trials - before;
    if (machine.trials > before) makespanMs = nowMs;
  }
  return {
    makespanMs,
    ...bounds,
    loads: sumOf(machines, (machine) => machine.loads),
    nodes: machines.map((machine) => ({
      name: machine.view.name,
      loads: machine.loads,
      trials: machine.trials,
      models: [...machine.trialDurations.keys()],
    })),
    split: rows.filter(({ ranOn }) => ranOn.size > 1).length,
    unfinished: trials - ended,
  };
}
