import type { Ability, ExperimentSpec, NodeRole } from '#libs/core/spec';

export interface NodeView {
  name: string;
  hardware: string;
  labels: Record<string, string>;
  roles: NodeRole[];
  engines: string[];
  /** Default: none. */
  abilities?: Ability[];
  slots: number;
  /** How many attempts take turns at each slot. Default: 1. */
  overlap?: number;
  /** Fewer, while they have disturbed each other. Default: `overlap`. */
  overlapNow?: number;
  /** Takes work now: online, not drained, not paused, and inside its hours. */
  available: boolean;
  /** The farm-up time for which it has not been available. 0 while it is. */
  awayMs: number;
  warmKey: string | null;
  /** GPU, unified or system memory. Null means unknown. */
  memoryBytes: number | null;
}

export interface Serving {
  engine: string;
  warmKey: string;
  weightsBytes: number | null;
}

/** Unclaimed blocks of one model that are alike in where they may run. */
export interface Pool {
  /** Under `like`, where their task and repetition began. Null if nobody has begun it, and otherwise. */
  hardware: string | null;
  /** Under `each`, the only node that may run them. Null otherwise. */
  node: string | null;
  /** What their tasks need of a node. Default: nothing. */
  needs?: Ability[];
  /** They belong to a later wave. Default: no. */
  isLater?: boolean;
  blocks: number;
}

/** One model of one experiment, and what it asks of a node. It is listed even with nothing pending. */
export interface ModelWork {
  experimentId: string;
  model: string;
  serving: Serving;
  /** The nodes that serve the model in another way. */
  perNode: Record<string, Serving>;
  /** The nodes on which this model keeps failing. */
  excludedOn: string[];
  trialsPerBlock: number;
  pools: Pool[];
  spec: {
    nodes: ExperimentSpec['nodes'];
    placement: 'like' | 'any' | 'each';
    priority: number;
    patienceMs: number;
  };
}

/** Trials that a node has claimed and not yet ended, the running ones included. */
export interface Claim {
  node: string;
  experimentId: string;
  model: string;
  trials: number;
  /** The time already spent on the running ones, summed. While the model loads, on the load. */
  elapsedMs: number;
}

/** Measured trial times, without waits for a turn. Those of finished experiments count too, since they tell a node's speed. */
export interface TrialDurations {
  node: string;
  experimentId: string;
  model: string;
  trials: number;
  meanMs: number;
  /** The standard deviation of those times. Default: 0. */
  deviationMs?: number;
  /** The part of those times in which the engine worked. Default: not measured. */
  engineShare?: number | null;
}

/** Measured load times. */
export interface Load {
  node: string;
  warmKey: string;
  meanMs: number;
}

export interface FarmSnapshot {
  nodes: NodeView[];
  /** The oldest experiment first, and its models in the order of its spec. */
  workByModel: ModelWork[];
  claims: Claim[];
  trialDurations: TrialDurations[];
  loads: Load[];
}

export interface Choice {
  modelWork: ModelWork;
  pool: Pool;
}
