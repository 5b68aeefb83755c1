// Workflows import this file, so it must stay free of run-time imports.

export const CONTROL_QUEUE = 'trialfarm-control';

export function gradeQueue(inImage: boolean): string {
  return inImage ? 'trialfarm-grade-in-image' : 'trialfarm-grade';
}

export function nodeQueue(node: string): string {
  return `trialfarm-node-${node}`;
}

/** An experiment's workflow id is its own id, and so is a trial's. */
export function laneId(node: string): string {
  return `lane/${node}`;
}

export function regradeId(experimentId: string): string {
  return `${experimentId}/revisions`;
}

export function reviewWorkflowId(experimentId: string): string {
  return `${experimentId}/reviews`;
}

/** Each type of workflow, with the line that the Temporal UI shows for it. */
export const WORKFLOW_SUMMARIES = {
  experiment: 'Runs preflight, releases the trials, and waits for their end',
  lane: 'Gives one node its trials. Its current details say why it waits',
  trial: 'Runs, uploads, grades and scores one trial',
  salvage: 'Stops a superseded attempt, and keeps its evidence',
  regrade: 'Makes a revision for each amendment',
  review: 'Has the packets made, and sets the reviewers to work',
  fit: 'Asks a node whether it has some models, and the memory for them',
  serving: 'Asks a node which weights and settings it would serve',
} as const;

export const WAKE_SIGNAL = 'wake';
export const SEARCH_ATTRIBUTES = ['Experiment', 'Model', 'Agent', 'Task', 'Node'] as const;
export type SearchAttribute = (typeof SEARCH_ATTRIBUTES)[number];

export const POD_FAILURES = [
  'PodUnschedulable',
  'PodImagePull',
  'PodOutOfMemory',
  'PodEvicted',
  'PodDeleted',
  'PodExited',
] as const;
export type PodFailure = (typeof POD_FAILURES)[number];

/** The type of each failure that shows in the Temporal UI. */
export type FailureType =
  | PodFailure
  | 'EngineFault'
  | 'GuardStop'
  | 'Interrupted'
  | 'SettingRefused'
  | 'ModelLoadFailed'
  | 'AgentUnavailable'
  | 'TaskUnavailable'
  | 'EvidenceLost'
  | 'StoredFileDamaged'
  | 'NodeError'
  | 'LedgerError';

export interface Timeouts {
  /** How long an activity may be silent before another worker takes it over. */
  heartbeatMs: number;
  /** How often an idle workflow asks the ledger again without a signal. */
  pollMs: number;
  /** The pause before an engine fault or a failed load is tried again. */
  retryPauseMs: number;
  /** How often the controller looks for unfinished work that lacks a workflow. */
  reconcileMs: number;
  /** The length at which a workflow's history goes on in a new one. */
  historyEvents: number;
}

export const DEFAULT_TIMEOUTS: Timeouts = {
  heartbeatMs: 20_000,
  pollMs: 30_000,
  retryPauseMs: 3000,
  reconcileMs: 60_000,
  historyEvents: 2000,
};

export interface TrialRef {
  trialId: string;
  experimentId: string;
  model: string;
  agent: string;
  task: string;
  node: string;
}

export interface ExperimentInput {
  experimentId: string;
  timeouts: Timeouts;
}

export interface LaneInput {
  node: string;
  timeouts: Timeouts;
}

export interface TrialInput {
  trial: TrialRef;
  timeouts: Timeouts;
}

export interface SalvageInput {
  attemptId: string;
  node: string;
  timeouts: Timeouts;
}

export function buildSearchValues(trial: TrialRef): Record<SearchAttribute, string> {
  return {
    Experiment: trial.experimentId,
    Model: trial.model,
    Agent: trial.agent,
    Task: trial.task,
    Node: trial.node,
  };
}

export function searchAttributes(
  values: Partial<Record<SearchAttribute, string>>,
): { key: { name: string; type: 'KEYWORD' }; value: string }[] {
  return Object.entries(values).map(([name, value]) => ({ key: { name, type: 'KEYWORD' }, value }));
}
