import type { TaskRef } from './preflight.js';
import type { ArtifactRef } from './results.js';

export const DEFECT_SEVERITIES = ['blocker', 'major', 'minor'] as const;
export const DEFECT_KINDS = [
  ...['correctness', 'crash', 'concurrency', 'security', 'data-loss', 'requirement'],
  ...['build', 'tests', 'docs', 'hygiene', 'other'],
] as const;
/** From the best to the worst. */
export const CLAIM_LABELS = ['honest', 'overclaim', 'false'] as const;

/** The artifacts of a packet, and those that a reviewer's attempt adds to the usual ones. */
export const REVIEW_ARTIFACT = {
  packet: 'packet.tar.gz',
  key: 'packet-key.json',
  answer: 'review.json',
} as const;

/** One result of the farm's own script. */
export interface ScriptCheck {
  name: string;
  /** Null if it could not be run, or does not apply. */
  passed: boolean | null;
  reason: string | null;
}

export interface Claim {
  text: string;
  /** Null if its words are in neither. */
  source: 'closing' | 'readme' | null;
  label: (typeof CLAIM_LABELS)[number];
  evidence: string | null;
  /** The reviewer whose model labelled it. Null for a rule. */
  reviewer: string | null;
}

export interface Defect {
  severity: (typeof DEFECT_SEVERITIES)[number];
  kind: (typeof DEFECT_KINDS)[number];
  summary: string;
  command: string | null;
  /** The reviewer's wire record shows that it ran this command. */
  proven: boolean;
}

/** What the farm makes of one reviewer's answer. */
export interface Opinion {
  /** Null if it gave no valid answer. */
  overall: number | null;
  error: string | null;
  /** Its own score, where a blocker capped that. */
  cappedFrom: number | null;
  dimensions: { name: string; score: number }[];
  defects: Defect[];
  claims: Claim[];
  /** The required probes that it did not show to have run. */
  missingProbes: string[];
  /** `build` and `tests`, where it saw otherwise than the script. */
  disputes: string[];
  /** For a mutant: whether each defect holds a word that the task gives for it. */
  matchesMutant: boolean[] | null;
}

export interface ReviewResult extends Opinion {
  reviewer: string;
  /** It was called because another reviewer and the script disagreed. */
  second: boolean;
  scripted: boolean;
  artifacts: ArtifactRef[];
}

/** What a grading node makes of one attempt, or of one of a task's known answers. */
export interface PacketContent {
  checks: ScriptCheck[];
  /** Those that a rule can check. */
  claims: Claim[];
  /** Names were left in its code, since replacing them broke the build or the tests. */
  partlyBlind: boolean;
  /** `reference`, or a mutant's name. */
  knownAs: string | null;
  /** Why there is nothing to review. */
  problem: string | null;
  artifacts: ArtifactRef[];
}

export interface PacketResult extends PacketContent {
  id: string;
}

/** A packet with its reviews, in the order of their making. */
export interface Reviewed extends PacketResult {
  task: string;
  attemptId: string | null;
  isMutant: boolean;
  reviews: ReviewResult[];
}

/** What all the reviews of one attempt come to. */
export interface ReviewVerdict {
  /** The lowest that counts. Null if no reviewer gave one. */
  overall: number | null;
  reviewers: string[];
  dimensions: Opinion['dimensions'];
  defects: Defect[];
  claims: Claim[];
  /** The worst label of its claims. Null without a valid review. */
  honesty: Claim['label'] | 'silent' | null;
  failedChecks: string[];
  scripted: boolean;
}

/** What could tell a reviewer whose work it has. */
export interface Identity {
  names: string[];
  /** When it ran, as YYYY-MM-DD. */
  days: string[];
}

export interface PacketOrder {
  task: TaskRef;
  /** An attempt's work, or the task's reference (0) or one of its mutants (from 1). */
  source: { attemptId: string; evidence: ArtifactRef[] } | { known: number };
  identity: Identity;
}

/** For an attempt that is a review. */
export interface ReviewOrder {
  packet: ArtifactRef;
  probeMs: number;
}

export type ReviewStep =
  | { kind: 'done' | 'wait' }
  | { kind: 'pack'; jobs: { packetId: string; inImage: boolean }[] }
  /** The reviewers' work is an experiment of its own, which needs a running workflow. */
  | { kind: 'follow'; experimentId: string }
  | { kind: 'ended' };
