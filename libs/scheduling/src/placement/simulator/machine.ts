import { getOrCreate, sumOf } from '#libs/core/collections';
import type { Claim, Load, NodeView, TrialDurations, FarmSnapshot } from '../farm-snapshot.js';
import { EXPERIMENT_ID, type SimulatedNode } from './scenario.js';
import type { Block } from './workload.js';

interface Running {
  block: Block;
  workMs: number;
  startMs: number;
  endMs: number;
}

/** A simulated node: what it holds, and what it has measured. */
export interface Machine {
  node: SimulatedNode;
  view: NodeView;
  /** Claimed blocks with trials that have not started. They and the running trials are of one model. */
  claimed: Block[];
  running: Running[];
  loadEndMs: number | null;
  awaySinceMs: number | null;
  wakeMs: number;
  trialDurations: Map<string, TrialDurations>;
  loads: number;
  trials: number;
}

export function createMachine(node: SimulatedNode): Machine {
  const { name, hardware = name, slots = 1 } = node;
  return {
    node,
    view: {
      name,
      hardware,
      slots,
      labels: {},
      roles: ['run'],
      engines: ['simulated'],
      available: true,
      awayMs: 0,
      warmKey: null,
      memoryBytes: null,
    },
    claimed: [],
    running: [],
    loadEndMs: null,
    awaySinceMs: null,
    wakeMs: 0,
    trialDurations: new Map(),
    loads: 0,
    trials: 0,
  };
}

export function heldModel({ running, claimed }: Machine): string | undefined {
  return (running[0]?.block ?? claimed[0])?.model.name;
}

export function heldTrials({ running, claimed }: Machine): number {
  return running.length + sumOf(claimed, ({ trialsMs }) => trialsMs.length);
}

export function claimOf(machine: Machine, nowMs: number): Claim | null {
  const model = heldModel(machine);
  if (model === undefined) return null;
  const elapsedMs = sumOf(machine.running, ({ startMs }) => nowMs - startMs);
  return {
    node: machine.view.name,
    experimentId: EXPERIMENT_ID,
    model,
    trials: heldTrials(machine),
    elapsedMs,
  };
}

/** Ends the load and the trials that are due, and only then makes their times known. */
export function finishDue(
  machine: Machine,
  nowMs: number,
  measured: Pick<FarmSnapshot, 'trialDurations' | 'loads'>,
): void {
  const { name: node, speed } = machine.node;
  const loaded = machine.claimed[0];
  if (loaded && machine.loadEndMs !== null && machine.loadEndMs <= nowMs) {
    machine.loadEndMs = null;
    const load: Load = {
      node,
      warmKey: loaded.modelWork.serving.warmKey,
      meanMs: loaded.model.loadMs / speed,
    };
    machine.view.warmKey = load.warmKey;
    if (!measured.loads.some((known) => known.node === node && known.warmKey === load.warmKey))
      measured.loads.push(load);
  }
  for (const { block, startMs, endMs } of machine.running) {
    if (endMs > nowMs) continue;
    const model = block.model.name;
    const pace = getOrCreate(machine.trialDurations, model, () => ({
      node,
      experimentId: EXPERIMENT_ID,
      model,
      trials: 0,
      meanMs: 0,
    }));
    if (pace.trials++ === 0) measured.trialDurations.push(pace);
    const { meanMs, deviationMs = 0, trials } = pace;
    const offMs = endMs - startMs - meanMs;
    pace.meanMs += offMs / trials;
    pace.deviationMs = Math.sqrt(((trials - 1) / trials) * (deviationMs ** 2 + offMs ** 2 / trials));
    block.row.ranOn.add(machine.view.hardware);
    machine.trials++;
  }
  machine.running = machine.running.filter(({ endMs }) => endMs > nowMs);
}

/** Loads the claimed model, or fills the free slots with its trials. */
export function startClaimed(machine: Machine, nowMs: number): void {
  const { view, node, claimed, running } = machine;
  for (
    let block = claimed[0];
    block && machine.loadEndMs === null && running.length < view.slots;
    block = claimed[0]
  ) {
    if (view.warmKey === block.modelWork.serving.warmKey) {
      const workMs = block.trialsMs.pop() ?? 0;
      running.push({ block, workMs, startMs: nowMs, endMs: nowMs + workMs / node.speed });
      if (block.trialsMs.length === 0) claimed.shift();
    } else {
      view.warmKey = null;
      machine.loadEndMs = nowMs + block.model.loadMs / node.speed;
      machine.loads++;
    }
  }
}

/** The node goes down. It keeps its claims, and its running trials will start afresh. */
export function interrupt(machine: Machine, nowMs: number): void {
  for (const { block, workMs } of machine.running) {
    if (block.trialsMs.push(workMs) === 1) machine.claimed.unshift(block);
  }
  machine.running = [];
  machine.loadEndMs = null;
  machine.view.warmKey = null;
  machine.view.available = false;
  machine.awaySinceMs = nowMs;
}
