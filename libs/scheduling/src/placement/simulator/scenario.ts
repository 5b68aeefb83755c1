import type { Choice, ModelWork, TrialDurations, FarmSnapshot } from '../farm-snapshot.js';

/** The id of the simulated experiment. */
export const EXPERIMENT_ID = 'simulated';

export interface SimulatedNode {
  name: string;
  /** Trials and loads take their stated time divided by this. */
  speed: number;
  /** Default: the node's name. */
  hardware?: string;
  /** Default: 1. */
  slots?: number;
  /** In order. The node loses its running trials and its warm model. `untilMs` may be infinite. */
  absences?: { fromMs: number; untilMs: number }[];
}

export interface SimulatedModel {
  name: string;
  /** Default: its name. */
  warmKey?: string;
  /** Those that can serve it. Default: all. */
  nodes?: string[];
  /** At speed 1. */
  loadMs: number;
  /** The mean, at speed 1. */
  trialMs: number;
}

export type Policy = (node: string, snapshot: FarmSnapshot) => Choice | null;

export interface Scenario {
  seed: number;
  nodes: SimulatedNode[];
  models: SimulatedModel[];
  tasks: number;
  /** Default: 1. */
  trialsPerBlock?: number;
  placement: ModelWork['spec']['placement'];
  /** How tasks differ in length, on every model alike: the standard deviation of the logarithm. Default: 0. */
  taskSpread?: number;
  /** How trials of one task differ, in the same measure. Default: 0. */
  trialSpread?: number;
  /** How often a node with a free slot asks again. Default: 30 s. */
  pollMs?: number;
  /** What was measured before the start, in other experiments. */
  trialDurations?: TrialDurations[];
  /** Default: `place`. */
  policy?: Policy;
}

export interface Outcome {
  makespanMs: number;
  /** No placement of this kind ends sooner, even one that knows every trial's length beforehand. It ignores absences. */
  lowerBoundMs: number;
  /** The same if a task could be divided among kinds of hardware. It differs only under `like`. */
  dividedBoundMs: number;
  loads: number;
  nodes: { name: string; loads: number; trials: number; models: string[] }[];
  /** Tasks and repetitions whose trials ran on more than one kind of hardware. */
  split: number;
  /** Trials that were left because their nodes never came back, or the policy never took them. */
  unfinished: number;
}
