import { ARM_FACTORS, armKey } from '#libs/core/spec';
import { buildMatrix, type Cell, listUncredited, type TrialRow } from '#libs/analysis/stats';
import { type Limitation, listLimitations, plural } from '#libs/reports/words';
import type { ReportData, ShownArm } from './report-data.js';

export interface CreditSummary {
  /** Each with its cell under the measure `tests`. */
  arms: ShownArm[];
  limitations: Limitation[];
}

/** Null if no trial has tests to count, and a sentence if only some were measured. */
export function summariseCredit(data: ReportData, arms: ShownArm[]): CreditSummary | string | null {
  if (!data.rows.some(({ tests, testCredit }) => tests || (testCredit?.share ?? 0) % 1 > 0)) return null;
  const { length } = listUncredited(data.rows);
  if (length > 0)
    return `Partial credit was not measured for ${plural(length, 'scored trial')}${data.importedFrom === null ? '. A regrade measures it' : ''}.`;
  const { cells } = buildMatrix(data, data.rows, { rows: [...ARM_FACTORS], columns: [], measure: 'tests' });
  const byArm = new Map(cells.map((cell) => [armKey(cell.trials[0] as TrialRow), cell]));
  const measured = arms.map((arm) => ({ ...arm, cell: byArm.get(armKey(arm)) as Cell }));
  const limitations = listLimitations(measured).filter(({ code }) => code.startsWith('CREDIT_'));
  return { arms: measured, limitations };
}
