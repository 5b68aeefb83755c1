import { meanOf } from '#libs/core/collections';
import { type Arm, armKey, findBestMargin, listArms } from '#libs/core/spec';
import type { Results } from './decision.js';
import { byArm, isAccepted, isScored, type TrialRow } from './rows.js';
import { NOISE } from './stopping/forecast.js';
import { listContenders } from './stopping/stopping.js';
import { points } from './percent.js';

export const BEST_OUTCOMES = ['PENDING', 'NAMED', 'INSUFFICIENT_DATA'] as const;

/** The answer to "which arm is the best?". */
export interface Best {
  outcome: (typeof BEST_OUTCOMES)[number];
  arm: Arm | null;
  margin: number;
  /** The number of tasks and repetitions after which it was named. Null if that was not early. */
  stoppedAfter: number | null;
  summary: string;
}

function nameOf({ model, agent, variant }: Arm): string {
  return [model, agent, ...(variant === 'default' ? [] : [variant])].join(' / ');
}

/** An arm's rate if its unscored trials were all rejected, and if they were all accepted. */
interface Range {
  arm: Arm;
  least: number;
  most: number;
}

function listRanges(arms: Arm[], rows: TrialRow[]): Range[] {
  const rowsByArm = byArm(rows);
  return arms.map((arm) => {
    const own = rowsByArm.get(armKey(arm)) ?? [];
    const least = meanOf(own, (row) => Number(isAccepted(row)));
    return { arm, least, most: least + meanOf(own, (row) => Number(!isScored(row))) };
  });
}

function findLeader(ranges: Range[]): Range {
  return ranges.reduce((best, other) => (other.least > best.least + NOISE ? other : best));
}

/** Null unless the spec asks, and has two arms or more. */
export function findBest(results: Results): Best | null {
  const { spec, rows, stopping } = results;
  const margin = findBestMargin(spec);
  const all = listArms(spec);
  if (margin === null || all.length < 2) return null;
  const contenders = listContenders(results);
  const left = all.filter((arm) => !contenders.some((one) => armKey(one) === armKey(arm))).map(nameOf);
  const note =
    left.length > 0 ? ` Left out, since they were cancelled or could not run: ${left.join('; ')}.` : '';
  const unnamed = (outcome: Best['outcome'], reason: string): Best => ({
    outcome,
    arm: null,
    margin,
    stoppedAfter: null,
    summary: `No arm is named. ${reason}${note}`,
  });
  const named = (arm: Arm, stoppedAfter: number | null, how: string): Best => ({
    outcome: 'NAMED',
    arm,
    margin,
    stoppedAfter,
    summary: `${nameOf(arm)} is within ${points(margin).replace('+', '')} points of the best on these tasks. ${how}${note}`,
  });

  const { winner = null, stops = [] } = stopping?.contest ?? {};
  if (winner !== null) {
    const slots = stops[winner] ?? 0;
    const planned = spec.tasks.length * spec.repetitions;
    const ranges = listRanges(contenders, rows);
    const rest = ranges.every(({ least, most }) => least === most)
      ? `. The other trials ran anyway, and on all of them the highest rate is that of ${nameOf(findLeader(ranges).arm)}`
      : '; the full run would very likely agree';
    return named(
      contenders[winner] as Arm,
      slots,
      `The contest stopped after ${slots} of ${planned} tasks and repetitions${rest}.`,
    );
  }
  const live = contenders.filter((_, index) => !stops[index]);
  const keys = new Set(live.map(armKey));
  const own = rows.filter((row) => keys.has(armKey(row)));
  if (contenders.length < 2) return unnamed('INSUFFICIENT_DATA', 'Fewer than two arms ran.');
  if (own.some(({ status }) => status === 'PENDING'))
    return unnamed('PENDING', 'The trials are not all done.');
  if (own.some(({ status }) => status === 'SKIPPED'))
    return unnamed('INSUFFICIENT_DATA', 'Trials that it needs were cancelled or stopped.');
  const ranges = listRanges(live, own);
  const leader = findLeader(ranges);
  const rival = ranges.find((other) => other !== leader && other.most > leader.least + margin + NOISE);
  if (rival)
    return unnamed(
      'INSUFFICIENT_DATA',
      `The trials of ${nameOf(rival.arm)} that have no score could put it ahead by more than the margin.`,
    );
  const counted = own.every(isScored) ? '' : ' with unscored trials counted as rejected';
  const how = `It has the highest rate${counted}, which does not show that it is better on other tasks.`;
  return named(leader.arm, null, how);
}

/** With what it was before any amendment. */
export interface StatedBest extends Best {
  originalArm: Arm | null;
}
