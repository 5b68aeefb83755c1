import { meanOf, sumOf } from '#libs/core/collections';
import { byArm, type TrialRow } from './rows.js';

/** The trials that did not run here, and the agents' time that they would have taken. */
export interface Savings {
  reused: number;
  reusedMs: number;
  stopped: number;
  /** Each counts as long as the mean trial of its arm. */
  stoppedMs: number;
}

export function computeSavings(rows: TrialRow[]): Savings {
  const reused = rows.filter(({ reusedFrom }) => reusedFrom);
  const arms = [...byArm(rows).values()].map((own) => ({
    stopped: own.filter(({ stopped }) => stopped).length,
    meanMs: meanOf(
      own.flatMap(({ wallMs }) => wallMs ?? []),
      (wallMs) => wallMs,
    ),
  }));
  return {
    reused: reused.length,
    reusedMs: sumOf(reused, ({ wallMs }) => wallMs ?? 0),
    stopped: sumOf(arms, ({ stopped }) => stopped),
    stoppedMs: sumOf(arms, ({ stopped, meanMs }) => stopped * meanMs),
  };
}
