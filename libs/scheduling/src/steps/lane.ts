import type { ModelRef } from '#libs/core/protocol';
import type { Ability } from '#libs/core/spec';
import {
  canServe,
  countAttemptsAtOnce,
  type FarmSnapshot,
  findMissingAbilities,
  type ModelWork,
  type NodeView,
  resolveServing,
} from '#libs/scheduling/placement';
import { listModelWork, type ScheduledExperiment } from './model-work.js';

export interface LaneSnapshot {
  /** It is available. */
  node: NodeView;
  /** The trials that hold or wait for one of its slots. */
  held: ModelRef[];
  /** The unfinished ones, oldest first. */
  experiments: ScheduledExperiment[];
}

export interface ClaimedTrial extends ModelRef {
  trialId: string;
  needs: Ability[];
}

function findModelWork(
  experiments: ScheduledExperiment[],
  { experimentId, model }: ModelRef,
): ModelWork | undefined {
  const experiment = experiments.find(({ id }) => id === experimentId);
  return experiment && listModelWork(experiment).find((work) => work.model === model);
}

/** One more than can run, so that the next attempt is ready on the node when a slot comes free. */
export function isLaneFull(node: NodeView, held: ModelRef[]): boolean {
  return held.length > countAttemptsAtOnce(node);
}

/**
 * The next trial of a block that the node has claimed. `unfit` go back to the queue: since the claim, their model
 * has been excluded from the node, or the node has lost its engine or its containers.
 */
export function pickClaimedTrial<Trial extends ClaimedTrial>(
  { node, experiments }: LaneSnapshot,
  claimed: Trial[],
): { pick: { trial: Trial; modelWork: ModelWork } | null; unfit: string[] } {
  const running = experiments.filter(({ state }) => state === 'RUNNING');
  const unfit: string[] = [];
  for (const trial of claimed) {
    const modelWork = findModelWork(running, trial);
    if (!modelWork) continue;
    if (canServe(node, modelWork) && findMissingAbilities(node, trial.needs).length === 0)
      return { pick: { trial, modelWork }, unfit };
    unfit.push(trial.trialId);
  }
  return { pick: null, unfit };
}

/** Whether the node can start a trial of this model now, must load the model first, or must wait. */
export function decideModelUse(
  { node, held, experiments }: LaneSnapshot,
  modelWork: ModelWork,
): { kind: 'start' | 'load' } | { kind: 'wait'; reason: string } {
  const { warmKey } = resolveServing(modelWork, node.name);
  const other = held.find((trial) => {
    const heldWork = findModelWork(experiments, trial);
    return !heldWork || resolveServing(heldWork, node.name).warmKey !== warmKey;
  });
  if (other)
    return {
      kind: 'wait',
      reason: `The trials of model "${other.model}" must end before model "${modelWork.model}" is loaded.`,
    };
  if (node.warmKey === warmKey) return { kind: 'start' };
  return held.length === 0
    ? { kind: 'load' }
    : {
        kind: 'wait',
        reason: `The engine of model "${modelWork.model}" has failed, and is being started again.`,
      };
}

/** Why placement has no block for an available node. `farm` has the running experiments. */
export function explainIdleLane({ node, experiments }: LaneSnapshot, farm: FarmSnapshot | null): string {
  const queued = farm?.workByModel.filter(({ pools }) => pools.length > 0) ?? [];
  const [first] = queued;
  if (!first) {
    const stopped = experiments.find(({ state }) => state === 'PREFLIGHT' || state === 'PAUSED');
    return stopped
      ? `No trial is in the queue. Experiment ${stopped.id} is ${stopped.state === 'PAUSED' ? 'paused' : 'in preflight'}.`
      : 'No trial is in the queue.';
  }
  if (queued.some((modelWork) => canServe(node, modelWork)))
    return 'The queued trials are kept for other nodes: they need other hardware or abilities, or would end sooner there.';
  return first.excludedOn.includes(node.name)
    ? `Model "${first.model}" is benched on this node.`
    : `Model "${first.model}" needs an engine, a name or a label that this node lacks.`;
}
