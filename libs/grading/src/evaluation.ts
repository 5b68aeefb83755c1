import type { Evaluation, Grading } from '#libs/protocol';
import { gradingFrom } from './grader.js';
import { resultOf } from './own-checks.js';

export function evaluatedGrading({ outcome, reason }: Evaluation): Grading {
  const problem = outcome !== 'RESOLVED' && (reason ?? 'the evaluator found it unresolved');
  return gradingFrom(
    [resultOf('resolved', problem)],
    outcome === 'ERROR' ? `SWE-bench's evaluator gave no verdict: ${problem}` : null,
  );
}
