import { z } from 'zod';
import { rewardsSchema } from './grading.js';

/** One run of the agent on one prompt. An attempt has one for each stage, and one for each turn of feedback. */
export const roundSchema = z.object({
  number: z.number(),
  /** From 0. */
  stage: z.number(),
  /** The failed checks that it was told of. Empty for a stage's own prompt. */
  feedback: z.array(z.string()),
  /** What it was shown of their output, under `feedbackOutput`. */
  feedbackOutput: z.string().optional(),
  /** Whether a compaction that the stage asks for took place. Null if it asks for none. */
  compacted: z.boolean().nullable(),
  /** Where its output starts in stdout.log. */
  stdoutFrom: z.number(),
  exitCode: z.number().nullable(),
  wallMs: z.number(),
});
export type Round = z.output<typeof roundSchema>;

/** What a round's work fails. */
export interface Feedback {
  failed: string[];
  /** Only where the variant asks for it. */
  output?: string;
}

/** An earlier round's evidence is kept under its number. The last one's has the plain name. */
export function roundArtifact(name: string, round: number | null): string {
  return round === null ? name : `round-${round}.${name}`;
}

export const stepVerdictSchema = z.object({
  /** Null in a task of one step. */
  name: z.string().nullable(),
  rewards: rewardsSchema.nullable(),
  /** The number in a reward.txt that lies beside reward.json, which Harbor passes over. */
  scalar: z.number().optional(),
  error: z.object({ type: z.string(), message: z.string() }).nullable(),
});
export type StepVerdict = z.output<typeof stepVerdictSchema>;

/** What a Harbor task's verifier said in the agent's own container. */
export const verdictSchema = z.object({
  steps: z.array(stepVerdictSchema),
  /** The steps that did not run. */
  skipped: z.array(z.string().nullable()),
  rewards: rewardsSchema.nullable(),
  /** A step has an error, and the task's reference does not show that the agent's work caused it. */
  isTaskBroken: z.boolean(),
});
export type Verdict = z.output<typeof verdictSchema>;

/** A Harbor task's container, as it was when the agent had ended for the last time. */
export const savedContainerSchema = z.object({
  /** Null under `environment: host`. */
  imageId: z.string().nullable(),
  memoryBytes: z.number(),
  /** Those that had been verified by then. */
  steps: z.array(stepVerdictSchema),
  /** The next step's verifier had yet to run. Otherwise no files are saved. */
  isStepOpen: z.boolean(),
  /** Why its files are not saved: they would not be its whole state, or are too many. */
  unsaved: z.string().nullable(),
});
export type SavedContainer = z.output<typeof savedContainerSchema>;

export const EVALUATIONS = ['RESOLVED', 'UNRESOLVED', 'ERROR'] as const;

/** What SWE-bench's evaluator said of one prediction. */
export interface Evaluation {
  outcome: (typeof EVALUATIONS)[number];
  reason: string | null;
}
