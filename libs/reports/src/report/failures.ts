// Why a trial was not accepted, in the words of whatever decided it.

import { group } from 'd3-array';
import type { AttemptResult, Finding, TrialResult } from '#libs/core/protocol';
import { isScored, type TrialRow } from '#libs/analysis/stats';
import { findMainAttempt, inWords } from '#libs/reports/words';

export interface Reason {
  /** A finding's code, a check's name, or an ending. Null for the trial's own reason. */
  source: string | null;
  text: string;
  /** A note changes no status, though it often says how the work came to fail. */
  isNote: boolean;
}

/** Trials that failed for the same reasons. */
export interface Failure {
  /** The first of them. */
  row: TrialRow;
  reasons: Reason[];
  trials: TrialResult[];
}

/** The first reason for which a trial is not accepted. */
export function causeOf({ status, ending, grade, findings, stopped }: TrialRow): string {
  if (stopped) return 'Stopped early';
  if (status !== 'REJECTED' || !ending) return inWords(status);
  const taints = findings.filter(({ severity }) => severity === 'TAINT');
  if (taints.some(({ code }) => code !== 'REVIEW_BELOW_MINIMUM')) return 'Tainted';
  if (ending !== 'EXITED') return `${inWords(ending)}${grade === 'PASS' ? ', work passed' : ''}`;
  if (grade === 'PASS') return 'Review score too low';
  return grade === 'PARTIAL' ? 'Failed a detail' : 'Failed a core check';
}

function ofFinding({ code, severity, message }: Finding): Reason {
  return { source: code, text: message, isNote: severity === 'NOTE' };
}

function ofEnding({ ending, cause, exitCode }: AttemptResult, statusReason: string | null): Reason[] {
  if (ending === 'EXITED')
    return exitCode ? [{ source: null, text: `The agent exited with code ${exitCode}.`, isNote: true }] : [];
  return ending && cause && !statusReason?.includes(cause)
    ? [{ source: inWords(ending), text: cause, isNote: false }]
    : [];
}

function ofChecks({ checks }: AttemptResult): Reason[] {
  return checks
    .filter(({ passed, tier }) => !passed && tier !== 'info')
    .map(({ name, reason }) => ({ source: `Check ${name}`, text: reason ?? 'It failed.', isNote: false }));
}

/** What decided the status comes first. The checks of a trial that is not scored decided nothing. */
export function listReasons(trial: TrialResult): Reason[] {
  const { status, statusReason } = trial;
  const attempt = findMainAttempt(trial);
  if (status === 'ACCEPTED') return [];
  const own = statusReason ? [{ source: null, text: statusReason, isNote: false }] : [];
  if (!attempt) return own;
  const reasons = [
    ...own,
    ...attempt.findings.map(ofFinding),
    ...ofEnding(attempt, statusReason),
    ...(isScored(trial) ? ofChecks(attempt) : []),
  ];
  return reasons.sort((a, b) => Number(a.isNote) - Number(b.isNote));
}

/** Those that left the rates come first, and then the most frequent. */
export function listFailures(trials: TrialResult[], rows: Map<string, TrialRow>): Failure[] {
  const failed = trials.flatMap((trial) => {
    const row = rows.get(trial.id);
    return row && ['REJECTED', 'INVALID', 'ERRORED'].includes(row.status)
      ? { trial, row, reasons: listReasons(trial) }
      : [];
  });
  return [...group(failed, ({ row, reasons }) => JSON.stringify([causeOf(row), reasons])).values()]
    .flatMap((alike) =>
      alike[0]
        ? { row: alike[0].row, reasons: alike[0].reasons, trials: alike.map(({ trial }) => trial) }
        : [],
    )
    .sort((a, b) => Number(isScored(a.row)) - Number(isScored(b.row)) || b.trials.length - a.trials.length);
}
