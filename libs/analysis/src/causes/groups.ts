import { getOrCreate, groupBy } from '#libs/core/collections';
import { armKey } from '#libs/core/spec';
import { isAccepted, onceForEachArm, type TrialRow } from '#libs/analysis/stats';
import { type Cause, findCause } from './cause.js';

export interface Tally {
  name: string;
  trials: number;
}

export interface FailureGroup {
  cause: Cause;
  trials: number;
  /** Those that count towards the grade, and failed. */
  checks: Tally[];
  /** Besides the one that is the cause. */
  findings: Tally[];
  tasks: Tally[];
  arms: Tally[];
  /** Every trial, in an order that shows each task before it shows one again. */
  trialIds: string[];
}

/** `planned` is `accepted`, `unfinished` and the trials of every group together. */
export interface Failures {
  planned: number;
  accepted: number;
  unfinished: number;
  groups: FailureGroup[];
}

/** The most first. Equals stay in the order in which they first came. */
export function mostFirst<Counted extends { trials: number }>(counted: Counted[]): Counted[] {
  return counted.toSorted((a, b) => b.trials - a.trials);
}

function tally(names: string[]): Tally[] {
  return mostFirst([...groupBy(names, String)].map(([name, { length }]) => ({ name, trials: length })));
}

function interleaveTasks(rows: TrialRow[]): string[] {
  return [...groupBy(rows, ({ task }) => task).values()]
    .sort((a, b) => b.length - a.length)
    .flatMap((own) => own.map(({ id }, place) => ({ id, place })))
    .sort((a, b) => a.place - b.place)
    .map(({ id }) => id);
}

function listFailedChecks({ status, checks }: TrialRow): string[] {
  // The checks of a trial that is not scored decided nothing.
  if (status !== 'REJECTED') return [];
  return (checks ?? []).filter(({ passed, tier }) => !passed && tier !== 'info').map(({ name }) => name);
}

/** Each trial that has ended and is not accepted counts once. The largest group comes first. */
export function groupFailures(rows: TrialRow[]): Failures {
  const byTitle = new Map<string, { cause: Cause; own: TrialRow[] }>();
  for (const row of rows) {
    const cause = findCause(row);
    if (cause) getOrCreate(byTitle, cause.title, () => ({ cause, own: [] })).own.push(row);
  }
  const groups = [...byTitle.values()].map(({ cause, own }) => ({
    cause,
    trials: own.length,
    checks: tally(own.flatMap(listFailedChecks)),
    findings: tally(own.flatMap(({ findings }) => findings.map(({ code }) => code))).filter(
      ({ name }) => name !== cause.code,
    ),
    tasks: tally(own.map(({ task }) => task)),
    arms: tally(own.map(onceForEachArm(armKey))),
    trialIds: interleaveTasks(own),
  }));
  return {
    planned: rows.length,
    accepted: rows.filter(isAccepted).length,
    unfinished: rows.filter(({ status }) => status === 'PENDING' || status === 'RUNNING').length,
    groups: mostFirst(groups),
  };
}
