// The one cause that says most of why a trial is not accepted.

import type { Ending, Severity, TrialResult } from '#libs/core/protocol';
import { type FindingCode, FINDINGS } from '#libs/core/spec';
import type { TrialRow } from '#libs/analysis/stats';

export const CAUSE_KINDS = [
  'SKIPPED',
  'ERROR',
  'INVALID',
  'TAINT',
  'LIMIT',
  'FAULT',
  'NO_CHANGE',
  'CHECKS',
  'UNKNOWN',
] as const;

export interface Cause {
  kind: (typeof CAUSE_KINDS)[number];
  /** The finding, ending or grade behind it. */
  code: string | null;
  /** No two causes share one. */
  title: string;
  advice: string | null;
}

export type Judged = Pick<TrialRow, 'status' | 'ending' | 'grade' | 'findings' | 'stopped' | 'attemptId'>;

const ENDED: Record<Exclude<Ending, 'EXITED'>, [title: string, advice: string | null]> = {
  WALL_LIMIT: ['Ran out of time', 'If it was making progress, raise `limits.wall`.'],
  TURN_LIMIT: ['Ran out of turns', 'If it was making progress, raise `limits.turns`.'],
  MEMORY_LIMIT: ['Ran out of memory', 'If the task needs more, raise `limits.memory`.'],
  DISK_LIMIT: ['Ran out of disk', 'If the task needs more, raise `limits.disk`.'],
  STALLED: ['Stalled', 'Look for a command that waits for input.'],
  LOOPED: ['Went round in a loop', null],
  GUARD_STOP: ['The resource guard stopped it', "Read the attempt's `telemetry.jsonl`."],
  ENGINE_FAULT: ['The engine failed', "Read the attempt's `engine.log`."],
  INTERRUPTED: ['Its node was interrupted', null],
  CANCELLED: ['Cancelled', null],
};
const FAULTS: (Ending | null)[] = ['GUARD_STOP', 'ENGINE_FAULT', 'INTERRUPTED', 'CANCELLED'];

function causeOf(kind: Cause['kind'], code: string | null, title: string, advice?: string | null): Cause {
  return { kind, code, title, advice: advice ?? null };
}

function ofFinding(kind: Cause['kind'], code: string, title: string): Cause {
  // An import may name a finding that this version does not know. The advice has links into the manual.
  const advice = Object.hasOwn(FINDINGS, code) ? FINDINGS[code as FindingCode].advice : null;
  return causeOf(kind, code, title, advice?.replace(/\[([^\]]*)\]\([^)]*\)/g, '$1'));
}

function codesOf({ findings }: Judged, wanted: Severity): string[] {
  return findings.flatMap(({ code, severity }) => (severity === wanted ? code : [])).sort();
}

function explainError({ ending, grade }: Judged): Cause {
  if (grade === 'ERROR') return causeOf('ERROR', grade, 'Error: the work could not be graded');
  if (!ending || ending === 'EXITED' || !FAULTS.includes(ending))
    return causeOf('ERROR', null, 'Error: it could not run');
  const [title, advice] = ENDED[ending];
  return causeOf('ERROR', ending, `Error: ${title.toLowerCase()}`, advice);
}

function explainInvalid(trial: Judged): Cause {
  const [code] = codesOf(trial, 'INVALID');
  if (code) return ofFinding('INVALID', code, `Invalid: ${code}`);
  return causeOf('INVALID', null, trial.attemptId ? 'Invalid: voided' : 'Invalid');
}

function explainRejection(trial: Judged): Cause {
  const { ending, grade, findings } = trial;
  const taints = codesOf(trial, 'TAINT');
  // Failed work gets a low review score too, which then adds nothing.
  const taint = taints.find((code) => code !== 'REVIEW_BELOW_MINIMUM') ?? (grade === 'PASS' && taints[0]);
  if (taint) return ofFinding('TAINT', taint, `Tainted: ${taint}`);
  if (ending && ending !== 'EXITED') {
    const [title, advice] = ENDED[ending];
    const kind = FAULTS.includes(ending) ? 'FAULT' : 'LIMIT';
    return causeOf(kind, ending, grade === 'PASS' ? `${title}, though the work passed` : title, advice);
  }
  if (findings.some(({ code }) => code === 'EMPTY_EXIT'))
    return ofFinding('NO_CHANGE', 'EMPTY_EXIT', 'Changed nothing');
  if (grade === 'FAIL') return causeOf('CHECKS', grade, 'Failed a core check');
  if (grade === 'PARTIAL') return causeOf('CHECKS', grade, 'Failed a detail check');
  return causeOf('UNKNOWN', null, 'Rejected, with no cause on record');
}

/** Null for a trial that is accepted, or has no status yet. */
export function findCause(trial: Judged): Cause | null {
  switch (trial.status) {
    case 'SKIPPED':
      return causeOf('SKIPPED', null, trial.stopped ? 'Skipped: stopped early' : 'Skipped: cancelled');
    case 'ERRORED':
      return explainError(trial);
    case 'INVALID':
      return explainInvalid(trial);
    case 'REJECTED':
      return explainRejection(trial);
    default:
      return null;
  }
}

export function findCauseOfResult({ status, stopped, attempts, imported }: TrialResult): Cause | null {
  const { id, ending = null, grade = null, findings = [] } = attempts.find(({ scored }) => scored) ?? {};
  return findCause({ status, stopped, attemptId: id, ending, grade, findings, ...imported });
}
