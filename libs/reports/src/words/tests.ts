import { percent } from '#libs/analysis/stats';
import type { TestCount, TestCredit } from '#libs/core/protocol';
import { count } from './numbers.js';

const FLAG_WORDS: Record<TestCredit['flags'][number], string> = {
  SUBVERTED: 'its passes were forged',
  TAINTED: 'the trial is tainted',
  UNGUARDED: 'unguarded',
  NO_REFERENCE: 'without a reference',
  NO_REPORT: 'by whole checks',
};

export const CREDIT_NOTE =
  'A trial earns the share of the tests that fail untouched and pass now, less any that it broke. Doing nothing earns 0%, and so does a cheat. Credit changes no status.';

/** Such as "21 of 22". */
export function testsText({ passed, total }: TestCount): string {
  return `${count(passed)} of ${count(total)}`;
}

/** Such as "50% (fixed 3 of 4, broke 1)". */
export function describeCredit({ share, toFix, fixed, broken, flags }: TestCredit): string {
  const counts = toFix === null ? [] : [`fixed ${fixed} of ${toFix}${broken ? `, broke ${broken}` : ''}`];
  const notes = [...counts, ...flags.map((flag) => FLAG_WORDS[flag])];
  return percent(share) + (notes.length > 0 ? ` (${notes.join('; ')})` : '');
}
