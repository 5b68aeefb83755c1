import { z } from 'zod';
import { CHECK_GUARDS, GRADES } from './statuses.js';
import { checkTestsSchema, testCountSchema, testCreditSchema } from './tests.js';

export const checkResultSchema = z.object({
  name: z.string(),
  tier: z.enum(['core', 'detail', 'info']),
  visible: z.boolean(),
  passed: z.boolean(),
  /** Why it did not pass. */
  reason: z.string().nullable(),
  exitCode: z.number().nullable(),
  /** Whether it proved that it could have failed. Absent if it failed by itself, or was graded before there were guards. */
  guard: z.enum(CHECK_GUARDS).optional(),
  /** A Harbor verifier ran in a container that was rebuilt from saved files, on the agent's image or on another. */
  replayed: z.enum(['SAME_IMAGE', 'OTHER_IMAGE']).optional(),
  /** Absent without a report, or if it was graded before tests were counted. */
  tests: checkTestsSchema.optional(),
});
export type CheckResult = z.output<typeof checkResultSchema>;

const protectedEditSchema = z.object({
  path: z.string(),
  /** The first line of the original that is changed, gone or switched off. Null for a deleted or binary file. */
  line: z.number().nullable(),
});
export type ProtectedEdit = z.output<typeof protectedEditSchema>;

/** A Harbor verifier's numbers, by name. */
export const rewardsSchema = z.record(z.string(), z.number());
export type Rewards = z.output<typeof rewardsSchema>;

const roundGradeSchema = z.object({
  number: z.number(),
  /** Null for the first stage of a task of ours. */
  stage: z.string().nullable(),
  /** The agent had been told which checks failed. */
  feedback: z.boolean(),
  grade: z.enum(GRADES),
  checks: z.array(checkResultSchema),
  rewards: rewardsSchema.nullable(),
});
export type RoundGrade = z.output<typeof roundGradeSchema>;

export const gradingSchema = z.object({
  grade: z.enum(GRADES),
  /** Why the grade is ERROR. */
  cause: z.string().nullable(),
  checks: z.array(checkResultSchema),
  rewards: rewardsSchema.nullable(),
  /** Empty for an attempt that could have only one. */
  rounds: z.array(roundGradeSchema),
  /** Changed paths that did not reach grading. The list is cut at 100. */
  ignoredFiles: z.array(z.string()),
  /** Those among them that would have steered the test runner: its settings, and the task's own tests. */
  runnerFiles: z.array(z.string()).optional(),
  protectedEdits: z.array(protectedEditSchema),
  /** Over the checks that count, with each test once. */
  tests: testCountSchema.nullish(),
  testCredit: testCreditSchema.nullish(),
  /** It was too large to keep whole, and lacks some details. Its grade and its numbers are whole. */
  isCut: z.boolean().optional(),
});
export type Grading = z.output<typeof gradingSchema>;
