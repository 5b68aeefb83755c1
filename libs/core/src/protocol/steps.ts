import type { ArtifactRef } from './artifacts.js';
import type { AttemptEnd } from './attempt-end.js';
import type { FitQuery } from './fit.js';
import type { Grading } from './grading.js';
import type { PreflightJob } from './preflight.js';
import type { SpeedStep } from './speed.js';
import type { TrialRef } from '../temporal/index.js';

export interface ModelRef {
  experimentId: string;
  model: string;
}

export interface AttemptRef {
  attemptId: string;
  node: string;
}

export interface GradingJob {
  attemptId: string;
  /** Only a node with containers can do it. */
  inImage: boolean;
}

/** Models of one experiment, whose memory a node is to estimate before it claims any of their trials. */
export interface FitJob {
  experimentId: string;
  models: { model: string; query: FitQuery }[];
}

export interface LaneStep {
  /** Trials that hold or wait for one of the node's slots. Each needs a running workflow. */
  trials: TrialRef[];
  /** `closed`: it has given some trials their status, and their experiment may be over. */
  next:
    | { kind: 'again' }
    | { kind: 'wait'; reason: string }
    | { kind: 'closed'; experimentId: string }
    | { kind: 'fit'; job: FitJob }
    | { kind: 'speed'; step: SpeedStep }
    | { kind: 'warm'; model: ModelRef; loadedBefore: boolean };
}

export type TrialStep =
  | { kind: 'run'; attemptId: string; node: string; number: number; afterFault: boolean }
  | { kind: 'upload'; attemptId: string; node: string }
  /** The history of an earlier version lacks `node`. */
  | ({ kind: 'grade'; node?: string } & GradingJob)
  | { kind: 'judge-review'; attemptId: string }
  /** `wakeExperiment`: the experiment has something to settle now. */
  | { kind: 'done'; outcome: string; wakeExperiment: boolean };

export interface ExperimentStep {
  finished: boolean;
  /** Checks to run now, before any trial is released. */
  preflight: PreflightJob[];
  /** Experiments whose amendments waited for this one to finish. */
  amended: string[];
  /** Experiments whose reviews can go on. */
  reviewed: string[];
  /** Nodes whose lanes may find work here. */
  lanes: string[];
  /** Reused trials whose stored work is now to be graded. Older histories lack it. */
  regraded?: TrialRef[];
  /** Attempts that a cancellation has yet to stop. */
  stop: AttemptRef[];
  /** Workflows that may wait in vain: trials that have left their node, and experiments that would reuse from this one. */
  moved: string[];
  /** The experiment's patience, which bounds how long it may sleep. */
  patienceMs: number;
}

export type RevisionStep =
  | { kind: 'done' | 'again' | 'wait' }
  | { kind: 'judge'; revision: number; regrade: boolean; jobs: GradingJob[] };

/** Null if the attempt did not start, because it is no longer wanted or its node is paused. */
export type AttemptOutcome = AttemptEnd | null;

export interface GradedAttempt {
  grading: Grading;
  artifacts: ArtifactRef[];
}
