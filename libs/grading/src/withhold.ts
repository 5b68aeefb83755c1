import { type Grading, type TaskCheck, WITHHELD } from '#libs/protocol';
import { sealedCheckName, type Task } from '#libs/tasks';
import type { Graded } from './grader.js';

/** A sealed task's grade, without the names of its checks, tests and files. */
export function withholdGraded({ spec }: Task, { grading, outputs }: Graded): Graded {
  const aliases = new Map(spec.checks.map(({ name }, index) => [name, sealedCheckName(index)]));
  const withheld: Grading = {
    grade: grading.grade,
    cause: grading.cause && WITHHELD,
    checks: grading.checks.map((check, index) => ({
      ...check,
      name: sealedCheckName(index),
      reason: check.reason && WITHHELD,
    })),
    ignoredFiles: [],
    protectedEdits: grading.protectedEdits.map(() => ({ path: WITHHELD, line: null })),
  };
  const renamed = Object.entries(outputs).map(
    ([name, file]) => [name.replace(/(?<=\/)[^/]+/, (check) => aliases.get(check) ?? ''), file] as const,
  );
  return { grading: withheld, outputs: Object.fromEntries(renamed) };
}

export function withholdCheck({ steps }: TaskCheck): TaskCheck {
  return {
    steps: steps.map(({ claim, problem }) => ({
      claim: claim.replace(/ ".*"/s, ''),
      problem: problem && WITHHELD,
    })),
  };
}
