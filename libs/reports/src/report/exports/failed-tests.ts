import { sumOf } from '#libs/core/collections';
import { fitFailures, type TestFailure, type TrialResult } from '#libs/core/protocol';
import { MAX_IMPORT_BYTES } from '#libs/reports/import';
import { findMainAttempt } from '#libs/reports/words';
import type { ReportData } from '../report-data.js';

/** A spreadsheet's cell holds 32,767 characters. With less than the least, not one failure would fit. */
const BYTES_FOR_ONE = { most: 30_000, least: 100 };
const TRIALS_AT_ONCE = 500;

export interface FailedTests {
  listed: (TestFailure & { check: string })[];
  omitted: number;
}

/** By the trial's id. */
export type FailedTestsByTrial = Map<string, FailedTests>;

function fitTrial(trial: TrialResult, room: number): FailedTests {
  const checks = (findMainAttempt(trial)?.checks ?? []).filter(({ tier }) => tier !== 'info');
  const all = checks.flatMap(({ name, tests }) =>
    (tests?.failures ?? []).map((failure) => ({ check: name, ...failure })),
  );
  // Quoted twice, which is no shorter than as a cell of CSV.
  const listed = fitFailures(all, room, (failure) =>
    Buffer.byteLength(JSON.stringify(JSON.stringify(failure))),
  );
  return { listed, omitted: sumOf(checks, ({ tests }) => tests?.omitted ?? 0) + all.length - listed.length };
}

/**
 * The failures for an export. The trials share evenly half of what the file may still grow by, and be imported again.
 * `read` gives trials as the caller's token may see them.
 */
export async function readFailedTests(
  data: ReportData,
  render: (data: ReportData) => string,
  read: (ids: string[]) => Promise<TrialResult[]>,
): Promise<FailedTestsByTrial> {
  const ids = data.rows.flatMap(({ id, attemptId, tests, grade }) =>
    attemptId && tests && grade !== 'PASS' ? id : [],
  );
  const found: FailedTestsByTrial = new Map();
  if (ids.length === 0 || MAX_IMPORT_BYTES / 2 / ids.length < BYTES_FOR_ONE.least) return found;
  const spare = MAX_IMPORT_BYTES - Buffer.byteLength(render(data));
  const room = Math.min(BYTES_FOR_ONE.most, (spare > 0 ? spare : MAX_IMPORT_BYTES) / 2 / ids.length);
  for (let from = 0; from < ids.length && room >= BYTES_FOR_ONE.least; from += TRIALS_AT_ONCE)
    for (const trial of await read(ids.slice(from, from + TRIALS_AT_ONCE)))
      found.set(trial.id, fitTrial(trial, room));
  return found;
}
