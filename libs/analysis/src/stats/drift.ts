import { getOrCreate } from '#libs/core/collections';
import { byArm, byTask, type TrialRow } from './rows.js';

export const FIRST_REQUEST = 'first-request size';
/** A prompt may hold the date, or a temporary name. */
const HARMLESS = { bytes: 200, share: 0.02 };
/** No task changes these, and the time between a run and its `finish` or its reuse may. */
const SAME_ON_ALL_TASKS = ['weights', 'engine build', 'engine package', 'GPU share'];

/** How the fingerprints of these trials differ, as a text for each respect. What was not measured differs from nothing. */
export function differencesAmong(rows: TrialRow[]): Map<string, string> {
  const seen = new Map<string, Set<string>>();
  const sizes = { least: Infinity, most: 0 };
  // Rows from the ledger share one object where their traits are equal.
  for (const traits of new Set(rows.map((row) => row.traits))) {
    for (const [respect, value] of Object.entries(traits?.fingerprint ?? {}))
      if (value !== null) seen.set(respect, (seen.get(respect) ?? new Set<string>()).add(value));
    sizes.least = Math.min(sizes.least, traits?.firstRequestBytes ?? Infinity);
    sizes.most = Math.max(sizes.most, traits?.firstRequestBytes ?? 0);
  }
  const differing = [...seen].filter(([, values]) => values.size > 1);
  const differences = new Map(
    differing.map(([respect, values]) => [respect, [...values].sort().slice(0, 4).join(' and ')]),
  );
  if (sizes.most - sizes.least > Math.max(HARMLESS.bytes, HARMLESS.share * sizes.least))
    differences.set(FIRST_REQUEST, `${sizes.least} to ${sizes.most} bytes`);
  return differences;
}

/** The trials of the tasks whose trials do not all have the same traits. */
function selectUneven(rows: TrialRow[]): TrialRow[] {
  const firstTraits = new Map<string, TrialRow['traits']>();
  const uneven = new Set<string>();
  for (const { task, traits } of rows)
    if (getOrCreate(firstTraits, task, () => traits) !== traits) uneven.add(task);
  return uneven.size > 0 ? rows.filter(({ task }) => uneven.has(task)) : [];
}

function areServedAlike(rows: TrialRow[]): boolean {
  const first = rows[0]?.traits?.fingerprint;
  const fingerprints = [...new Set(rows.map(({ traits }) => traits?.fingerprint))];
  return SAME_ON_ALL_TASKS.every((respect) =>
    fingerprints.every((own) => own?.[respect] === first?.[respect]),
  );
}

/** Each respect in which the trials of some arm differ where they should not, with the first example. */
export function findDrift(rows: TrialRow[]): string[] {
  const examples = new Map<string, string>();
  const arms = [...byArm(rows.filter(({ traits, grade }) => traits && grade))];
  const groups = arms.flatMap(([arm, own]) =>
    byTask(selectUneven(own)).map(([task, alike]) => [`${arm} on ${task}`, alike] as const),
  );
  for (const [where, alike] of groups.sort(([a], [b]) => (a < b ? -1 : 1))) {
    for (const [respect, values] of differencesAmong(alike))
      if (!examples.has(respect)) examples.set(respect, `${respect} (${values}, for ${where})`);
  }
  for (const [arm, own] of arms.sort(([a], [b]) => (a < b ? -1 : 1))) {
    for (const [respect, values] of areServedAlike(own) ? [] : differencesAmong(own))
      if (SAME_ON_ALL_TASKS.includes(respect) && !examples.has(respect))
        examples.set(respect, `${respect} (${values}, for ${arm})`);
  }
  return [...examples.values()];
}
