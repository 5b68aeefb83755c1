import { group } from 'd3-array';
import { getOrCreate, meanOf, sumOf } from '#libs/core/collections';
import type { ModelRef } from '#libs/core/protocol';
import { fits, resolveServing } from './eligibility.js';
import { fitTimes } from './fit.js';
import type { Claim, ModelWork, NodeView, FarmSnapshot, TrialDurations } from './farm-snapshot.js';
import { countAttemptsAtOnce, estimateOverlapGain, findEngineShare } from './overlap.js';

/** How long things will probably take. Every node that asks gets the same answers. */
export interface Forecast {
  /** What the node has warm, or is loading. */
  keyOf(node: NodeView): string | null;
  serves(node: NodeView, modelWork: ModelWork): boolean;
  /** Until the node has ended what it has claimed. */
  busyMs(node: NodeView): number;
  loadMs(node: NodeView, modelWork: ModelWork): number;
  /** From its start to its end, with its waits for a turn. */
  trialMs(node: NodeView, modelWork: ModelWork): number;
  /** For how long a block occupies the whole node. */
  blockMs(node: NodeView, modelWork: ModelWork): number;
  /** How much an experiment's trials vary: their standard deviation, as a share of their mean. */
  spread(experimentId: string): number;
  /** What these nodes have seen of an experiment's trials. */
  experience(nodes: NodeView[], modelWork: ModelWork): Experience;
}

export interface Experience {
  /** How many they have ended. */
  trials: number;
  /** How many times as long as forecast those took. With none ended, what the running ones suggest. */
  stretch: number;
  /** Each of them has one for every attempt that it can run, so a further one would only wait. */
  isFull: boolean;
}

const PRIOR_TRIAL_MS = 600_000;
const PRIOR_LOAD_IN_TRIALS = 0.2;
/** Until it is measured, a model that spills out of a node's memory is taken to be this much slower. */
const PRIOR_SPILL_FACTOR = 2;
/** An avoidable load counts as this many, since its cost is certain and its gain only an estimate. */
export const LOAD_RELUCTANCE = 1.5;

/** Trials are taken to vary by this much, a belief that is worth one measurement. */
const PRIOR_SPREAD = 0.5;

function computeSpread(durations: TrialDurations[]): number {
  const squares = sumOf(
    durations,
    ({ trials, meanMs, deviationMs = 0 }) => trials * (deviationMs / meanMs || 0) ** 2,
  );
  return Math.sqrt((PRIOR_SPREAD ** 2 + squares) / (1 + sumOf(durations, ({ trials }) => trials - 1)));
}

/** Something that is overdue is expected to need as long again, so nobody waits for it without end. */
function remainingMs(expectedMs: number, elapsedMs: number): number {
  return Math.abs(expectedMs - elapsedMs);
}

export function computeForecast({ workByModel, claims, trialDurations, loads }: FarmSnapshot): Forecast {
  const trialTimes = fitTimes(
    trialDurations.map(({ node, experimentId, model, trials, meanMs }) => ({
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
    PRIOR_LOAD_IN_TRIALS * (meanOf(trialDurations, ({ meanMs }) => meanMs) || PRIOR_TRIAL_MS),
  );
  const claimsByNode = group(claims, ({ node }) => node);
  const experiments = group(workByModel, ({ experimentId }) => experimentId);

  let byNode: Map<string, TrialDurations[]> | undefined;
  const durationsOn = ({ name }: NodeView): TrialDurations[] =>
    (byNode ??= group(trialDurations, ({ node }) => node)).get(name) ?? [];

  const takenMs = (node: NodeView, ref: ModelRef): number => {
    const { name, overlap = 1, overlapNow = overlap } = node;
    const aloneMs = trialTimes.estimateMs(name, ref.experimentId, ref.model);
    if (overlap === 1) return aloneMs;
    const own = durationsOn(node).filter(({ experimentId }) => experimentId === ref.experimentId);
    const engineShare = findEngineShare(
      own.filter(({ model }) => model === ref.model),
      own,
      durationsOn(node),
    );
    return (aloneMs * overlap) / estimateOverlapGain(overlapNow, engineShare);
  };
  const trialMs = (node: NodeView, modelWork: ModelWork): number => {
    const { experimentId, model } = modelWork;
    const spills = !fits(node, modelWork) && !trialTimes.isMeasured(node.name, experimentId, model);
    return takenMs(node, modelWork) * (spills ? PRIOR_SPILL_FACTOR : 1);
  };
  const loadMs = ({ name }: NodeView, modelWork: ModelWork): number =>
    loadTimes.estimateMs(name, '', resolveServing(modelWork, name).warmKey);

  // A paused experiment has no queued work, and may still have running trials.
  const demandOf = ({ experimentId, model }: Claim): ModelWork | undefined =>
    experiments.get(experimentId)?.find((modelWork) => modelWork.model === model);

  const claimMs = (node: NodeView, claim: Claim, loading: ModelWork | undefined): number => {
    const modelWork = demandOf(claim);
    const eachMs = modelWork ? trialMs(node, modelWork) : takenMs(node, claim);
    const atOnce = countAttemptsAtOnce(node);
    if (modelWork && modelWork === loading)
      return remainingMs(loadMs(node, modelWork), claim.elapsedMs) + (claim.trials * eachMs) / atOnce;
    const running = Math.min(claim.trials, atOnce);
    return (remainingMs(running * eachMs, claim.elapsedMs) + (claim.trials - running) * eachMs) / atOnce;
  };

  const states = new Map<NodeView, { key: string | null; busyMs: number }>();
  const stateOf = (node: NodeView): { key: string | null; busyMs: number } =>
    getOrCreate(states, node, () => {
      const held = claimsByNode.get(node.name) ?? [];
      const loading = held
        .map(demandOf)
        .find((modelWork) => modelWork && resolveServing(modelWork, node.name).warmKey !== node.warmKey);
      return {
        key: loading ? resolveServing(loading, node.name).warmKey : node.warmKey,
        busyMs: sumOf(held, (claim) => claimMs(node, claim, loading)),
      };
    });

  const experience = (nodes: NodeView[], modelWork: ModelWork): Experience => {
    const { experimentId } = modelWork;
    const isOwn = (one: ModelRef): boolean => one.experimentId === experimentId;
    const ended = nodes.flatMap(durationsOn).filter(isOwn);
    const held = nodes.map((node) => ({ node, own: (claimsByNode.get(node.name) ?? []).filter(isOwn) }));
    // A trial that is running is expected to need as long again.
    const overdue = held.flatMap(({ node, own }) =>
      own.map(
        (claim) =>
          (2 * claim.elapsedMs) / Math.min(claim.trials, countAttemptsAtOnce(node)) / takenMs(node, claim),
      ),
    );
    const tookMs = sumOf(ended, ({ trials, meanMs }) => trials * meanMs);
    const forecastMs = sumOf(
      ended,
      ({ trials, node, model }) => trials * trialTimes.estimateMs(node, experimentId, model),
    );
    return {
      trials: sumOf(ended, ({ trials }) => trials),
      stretch: tookMs > 0 ? tookMs / forecastMs : Math.max(1, ...overdue),
      isFull: held.every(({ node, own }) => sumOf(own, ({ trials }) => trials) >= countAttemptsAtOnce(node)),
    };
  };

  return {
    keyOf: (node) => stateOf(node).key,
    serves: (node, modelWork) => stateOf(node).key === resolveServing(modelWork, node.name).warmKey,
    busyMs: (node) => stateOf(node).busyMs,
    loadMs,
    trialMs,
    blockMs: (node, modelWork) =>
      (trialMs(node, modelWork) * modelWork.trialsPerBlock) / countAttemptsAtOnce(node),
    spread: (id) => computeSpread(trialDurations.filter(({ experimentId }) => experimentId === id)),
    experience,
  };
}

/** How many blocks the nodes get through in a millisecond, together. */
export function blocksPerMs(nodes: NodeView[], modelWork: ModelWork, forecast: Forecast): number {
  return sumOf(nodes, (node) => 1 / forecast.blockMs(node, modelWork));
}

/** How many steps end strictly before a deadline. A tie is not sooner, or equals would wait for each other. */
export function stepsBefore(deadlineMs: number, startMs: number, stepMs: number): number {
  return Math.max(0, Math.floor((deadlineMs * (1 - 1e-9) - startMs) / stepMs));
}
