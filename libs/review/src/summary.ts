import type { Results } from '#libs/stats';
import { type Agreement, agreementOf, type Calibration, calibrationOf } from './calibration.js';
import { isBlockedPass, type ReviewTally, tallyOf } from './tally.js';

export interface ReviewSummary {
  all: ReviewTally | null;
  /** Trials, by id. */
  passesWithBlocker: string[];
  calibration: Calibration[];
  agreement: Agreement[];
}

/** Null if nothing has been reviewed. */
export function summaryOf({ rows, packets = [] }: Results): ReviewSummary | null {
  if (packets.every(({ reviews }) => reviews.length === 0)) return null;
  return {
    all: tallyOf(rows),
    passesWithBlocker: rows.filter(isBlockedPass).map(({ id }) => id),
    calibration: calibrationOf(packets),
    agreement: agreementOf(packets),
  };
}
