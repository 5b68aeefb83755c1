import { stripVTControlCharacters } from 'node:util';
import { cutText, FAILURE_LIMITS, type ReportedTests } from '#libs/core/protocol';

export interface TestCase {
  /** The names of its suites and its own, whole. Two cases may share one. */
  id: string;
  outcome: 'passed' | 'failed' | 'skipped';
  /** What the runner said of a failure. */
  message?: string;
}

/** The id of each subtest that a report counts as passed, and does not name. */
export const UNNAMED_SUBTEST = 'one of the subtests';

/** Throws if the report cannot be read. */
export type ReadReport = (text: string) => TestCase[];

export function testId(names: string[]): string {
  return names.filter(Boolean).join(' > ');
}

/** The frames of a JavaScript or Java stack trace. */
const STACK_FRAME = /^[ \t]+(?:at \S.{0,500}(?:\)|:\d+)(?: \{)?|\.\.\. \d+ more)$\n?/gm;

/** Without colours and stack frames, which take much room and say little. */
export function tidyOutput(text: string): string {
  const lines = stripVTControlCharacters(text).split('\n');
  return lines
    .map((line) => line.trimEnd())
    .join('\n')
    .replace(STACK_FRAME, '')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}

/** A failed test with its message, cut to the limit. Any other test stays as it is. */
export function withMessage(test: TestCase, said: string): TestCase {
  const message = test.outcome === 'failed' && cutText(tidyOutput(said), FAILURE_LIMITS.messageChars);
  return message ? { ...test, message } : test;
}

const MAX_LISTED_TESTS = 2000;

export function listReportedTests(cases: TestCase[]): ReportedTests {
  const tests = cases
    .toSorted((a, b) => Number(a.outcome === 'passed') - Number(b.outcome === 'passed'))
    .slice(0, MAX_LISTED_TESTS)
    .map(({ id, outcome, message = null }) => ({
      name: cutText(id, FAILURE_LIMITS.nameChars),
      outcome,
      message,
    }));
  return { tests, omitted: cases.length - tests.length };
}
