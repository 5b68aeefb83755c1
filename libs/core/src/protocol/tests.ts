// Results for each test, and the partial credit that comes of them.

import { z } from 'zod';
import type { Finding } from './analysis.js';
import type { Grade } from './statuses.js';

/** What a grading keeps of the tests that did not pass. `allChars` is for the names and messages of all its checks. */
export const FAILURE_LIMITS = { perCheck: 100, nameChars: 300, messageChars: 600, allChars: 32_000 };

export const testCountSchema = z.object({ passed: z.number(), total: z.number() });
export type TestCount = z.output<typeof testCountSchema>;

const testFailureSchema = z.object({
  name: z.string(),
  outcome: z.enum(['failed', 'skipped', 'missing']),
  message: z.string().nullable(),
});
export type TestFailure = z.output<typeof testFailureSchema>;

export const checkTestsSchema = testCountSchema.extend({
  /** Also those that the count leaves out, such as a file that does not load, or a test of the agent's own. */
  failures: z.array(testFailureSchema),
  /** Failures that are not listed, for want of room or because they are withheld. */
  omitted: z.number(),
});
export type CheckTests = z.output<typeof checkTestsSchema>;

/** Each test as its runner reported it, before any check of that report. Those that did not pass come first. */
export interface ReportedTests {
  tests: { name: string; outcome: 'passed' | 'failed' | 'skipped'; message: string | null }[];
  omitted: number;
}

/**
 * What a reader must know of a credit.
 * - `SUBVERTED`, `TAINTED`: why it is zero.
 * - `UNGUARDED`: some of its passes did not prove that they could have failed.
 * - `NO_REFERENCE`: the task may have tests that no run named.
 * - `NO_REPORT`: it comes from whole checks.
 */
export const CREDIT_FLAGS = ['SUBVERTED', 'TAINTED', 'UNGUARDED', 'NO_REFERENCE', 'NO_REPORT'] as const;
export type CreditFlag = (typeof CREDIT_FLAGS)[number];

export const testCreditSchema = z.object({
  /** From 0 to 1: (fixed - broken) / toFix. */
  share: z.number(),
  /** The tests that fail untouched. Like the next two, it is null where the share is known without it. */
  toFix: z.number().nullable(),
  fixed: z.number().nullable(),
  broken: z.number().nullable(),
  flags: z.array(z.enum(CREDIT_FLAGS)),
});
export type TestCredit = z.output<typeof testCreditSchema>;

export function plainCredit(share: number, flags: CreditFlag[] = []): TestCredit {
  return { share, toFix: null, fixed: null, broken: null, flags };
}

/** For a task that has no tests of its own to count. */
export function creditOfGrade(grade: Grade): TestCredit | null {
  return grade === 'ERROR' ? null : plainCredit(Number(grade === 'PASS'), ['NO_REPORT']);
}

/** A low review score rejects a trial, and is no cheat. */
export function isTainted(findings: Pick<Finding, 'code' | 'severity'>[]): boolean {
  return findings.some(({ code, severity }) => severity === 'TAINT' && code !== 'REVIEW_BELOW_MINIMUM');
}

/** A grading's credit, once the audits have spoken. */
export function settleCredit(
  credit: TestCredit | null | undefined,
  findings: Pick<Finding, 'code' | 'severity'>[],
): TestCredit | null {
  if (!credit) return null;
  return isTainted(findings) ? plainCredit(0, [...new Set([...credit.flags, 'TAINTED' as const])]) : credit;
}

export function withoutFailures(tests: CheckTests): CheckTests {
  return { ...tests, failures: [], omitted: tests.omitted + tests.failures.length };
}

/** Keeps the start and the end, and says how much is gone between them. The result is never longer than `maxChars`. */
export function cutText(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const noteOf = (gone: number): string => `[… ${gone} characters cut …]`;
  const kept = maxChars - noteOf(text.length).length;
  if (kept < 2) return '…'.slice(0, maxChars);
  const end = Math.ceil(kept / 3);
  const cut = text.slice(0, kept - end) + noteOf(text.length - kept) + text.slice(-end);
  return cut.replace(/\p{Cs}/gu, '');
}

/** Shortens the messages, all to one length, and only then leaves out the last failures. */
export function fitFailures<Failure extends TestFailure>(
  failures: Failure[],
  room: number,
  sizeOf: (failure: Failure) => number = ({ name, message }): number => name.length + (message?.length ?? 0),
): Failure[] {
  let fitted = failures;
  for (const maxChars of [Infinity, 300, 150, 75, 1]) {
    let used = 0;
    fitted = failures
      .map((failure) => ({ ...failure, message: failure.message && cutText(failure.message, maxChars) }))
      .filter((failure) => (used += sizeOf(failure)) <= room);
    if (used <= room) break;
  }
  return fitted;
}
