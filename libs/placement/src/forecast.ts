import { entryOf, groupBy, meanOf, sumOf } from '#libs/collections';
import { fits, servingOn } from './eligibility.js';
import { fitTimes } from './fit.js';
import type { Claim, Demand, NodeView, Situation } from './situation.js';

/** How long things will probably take. Every node that asks gets the same answers. */
export interface Forecast {
  /** What the node has warm, or is loading. */
  keyOf(node: NodeView): string | null;
  serves(node: NodeView, demand: Demand): boolean;
  /** Until the node has ended what it has claimed. */
  busyMs(node: NodeView): number;
  loadMs(node: NodeView, demand: Demand): number;
  trialMs(node: NodeView, demand: Demand): number;
  /** For how long a block occupies the whole node. */
  blockMs(node: NodeView, demand: Demand): number;
}

const PRIOR_TRIAL_MS = 600_000;
const PRIOR_LOAD_IN_TRIALS = 0.2;
/** Until it is measured, a model that spills out of a node's memory is taken to be this much slower. */
const PRIOR_SPILL_FACTOR = 2;
/** An avoidable load counts as this many, since its cost is certain and its gain only an estimate. */
export const LOAD_RELUCTANCE = 1.5;

/** Something that is overdue is expected to need as long again, so nobody waits for it without end. */
function remainingMs(expectedMs: number, elapsedMs: number): number {
  return Math.abs(expectedMs - elapsedMs);
}

export function forecastOf({ demands, claims, paces, loads }: Situation): Forecast {
  const trialTimes = fitTimes(
    paces.map(({ node, experimentId, model, trials, meanMs }) => ({
      node,
      family: experimentId,
      job: model,
      count: trials,
      meanMs,
    })),
    PRIOR_TRIAL_MS,
  );
  const loadTimes = fitTimes(
    loads.map(({ node, warmKey, meanMs }) => ({ node, family: '', job: warmKey, count: 1, meanMs })),
    PRIOR_LOAD_IN_TRIALS * (meanOf(paces, ({ meanMs }) => meanMs) || PRIOR_TRIAL_MS),
  );
  const claimsByNode = groupBy(claims, ({ node }) => node);
  const experiments = groupBy(demands, ({ experimentId }) => experimentId);

  const trialMs = (node: NodeView, demand: Demand): number => {
    const { experimentId, model } = demand;
    const spills = !fits(node, demand) && !trialTimes.isMeasured(node.name, experimentId, model);
    return trialTimes.estimateMs(node.name, experimentId, model) * (spills ? PRIOR_SPILL_FACTOR : 1);
  };
  const loadMs = ({ name }: NodeView, demand: Demand): number =>
    loadTimes.estimateMs(name, '', servingOn(demand, name).warmKey);

  // A paused experiment has no demands, and may still have running trials.
  const demandOf = ({ experimentId, model }: Claim): Demand | undefined =>
    experiments.get(experimentId)?.find((demand) => demand.model === model);

  const claimMs = (node: NodeView, claim: Claim, loading: Demand | undefined): number => {
    const demand = demandOf(claim);
    const eachMs = demand
      ? trialMs(node, demand)
      : trialTimes.estimateMs(node.name, claim.experimentId, claim.model);
    if (demand && demand === loading)
      return remainingMs(loadMs(node, demand), claim.elapsedMs) + (claim.trials * eachMs) / node.slots;
    const running = Math.min(claim.trials, node.slots);
    return (remainingMs(running * eachMs, claim.elapsedMs) + (claim.trials - running) * eachMs) / node.slots;
  };

  const states = new Map<NodeView, { key: string | null; busyMs: number }>();
  const stateOf = (node: NodeView): { key: string | null; busyMs: number } =>
    entryOf(states, node, () => {
      const held = claimsByNode.get(node.name) ?? [];
      const loading = held
        .map(demandOf)
        .find((demand) => demand && servingOn(demand, node.name).warmKey !== node.warmKey);
      return {
        key: loading ? servingOn(loading, node.name).warmKey : node.warmKey,
        busyMs: sumOf(held, (claim) => claimMs(node, claim, loading)),
      };
    });

  return {
    keyOf: (node) => stateOf(node).key,
    serves: (node, demand) => stateOf(node).key === servingOn(demand, node.name).warmKey,
    busyMs: (node) => stateOf(node).busyMs,
    loadMs,
    trialMs,
    blockMs: (node, demand) => (trialMs(node, demand) * demand.trialsPerBlock) / node.slots,
  };
}

/** How many blocks the nodes get through in a millisecond, together. */
export function blocksPerMs(nodes: NodeView[], demand: Demand, forecast: Forecast): number {
  return sumOf(nodes, (node) => 1 / forecast.blockMs(node, demand));
}

/** How many steps end strictly before a deadline. A tie is not sooner, or equals would wait for each other. */
export function stepsBefore(deadlineMs: number, startMs: number, stepMs: number): number {
  return Math.max(0, Math.floor((deadlineMs * (1 - 1e-9) - startMs) / stepMs));
}
