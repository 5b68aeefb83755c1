import { getOrCreate, groupBy } from '#libs/core/collections';
import {
  type CheckResult,
  type ComparedFacts,
  type Ending,
  type Finding,
  type Grade,
  isTainted,
  type ReviewVerdict,
  type TestCount,
  type TestCredit,
  type Traits,
  type TrialStatus,
} from '#libs/core/protocol';
import { type Arm, armKey, InputError, measureSchema, parseValue, type PlannedTrial } from '#libs/core/spec';

/** One trial in one revision. Null means not measured. */
export interface TrialRow extends PlannedTrial, ComparedFacts {
  id: string;
  /** Under `placement: each`. */
  plannedNode: string | null;
  /** Of the scored attempt, or else the planned one. */
  node: string | null;
  hardware: string | null;
  status: TrialStatus;
  ending: Ending | null;
  grade: Grade | null;
  checks: CheckResult[] | null;
  tests: TestCount | null;
  testCredit: TestCredit | null;
  findings: Pick<Finding, 'code' | 'severity'>[];
  traits: Traits | null;
  falseCompletion: boolean | null;
  scripted: boolean;
  sharedEngine: boolean;
  /** Another of its attempts had begun. */
  retried: boolean;
  /** An amendment ran it again. */
  rerun: boolean;
  /** The trial of an earlier experiment whose result it takes. */
  reusedFrom?: string | null;
  /** It is SKIPPED because `stopEarly` had no need of it. */
  stopped?: boolean;
  /** Of the scored attempt. */
  attemptId?: string | null;
  review?: ReviewVerdict;
  /** What it earns, from 0 to 1, under a measure that gives partial credit. */
  credit?: number;
}

/** What counts as a success. */
export interface Measure {
  measure: string;
  withinWallMs?: number | null;
}

export function isScored({ status }: Pick<TrialRow, 'status'>): boolean {
  return status === 'ACCEPTED' || status === 'REJECTED';
}

export function isAccepted({ status }: Pick<TrialRow, 'status'>): boolean {
  return status === 'ACCEPTED';
}

/** What a scored trial adds to a rate. */
export function scoreOf(row: Pick<TrialRow, 'status' | 'credit'>): number {
  return row.credit ?? Number(isAccepted(row));
}

/** Smallest first, so that the order of the rows cannot change the last digit. */
export function sumScores(rows: Pick<TrialRow, 'status' | 'credit'>[]): number {
  const partial: number[] = [];
  let whole = 0;
  for (const row of rows) {
    const score = scoreOf(row);
    if (score === 1) whole++;
    else if (score > 0) partial.push(score);
  }
  return partial.sort((a, b) => a - b).reduce((sum, score) => sum + score, 0) + whole;
}

/** By code unit, so that neither the order of the rows nor a locale changes a result. */
export function byTask<Item extends { task: string }>(items: Item[]): [string, Item[]][] {
  return [...groupBy(items, ({ task }) => task)].sort(([a], [b]) => (a < b ? -1 : 1));
}

/** Remembers what depends on the arm alone. A key of text for each row would take ten times as long. */
export function onceForEachArm<Value>(valueOf: (arm: Arm) => Value): (arm: Arm) => Value {
  const models = new Map<string, Map<string, Map<string, Value>>>();
  const add = (arm: Arm): Value => {
    const agents = getOrCreate(models, arm.model, () => new Map());
    const variants = getOrCreate(agents, arm.agent, () => new Map());
    return getOrCreate(variants, arm.variant, () => valueOf(arm));
  };
  return (arm) => models.get(arm.model)?.get(arm.agent)?.get(arm.variant) ?? add(arm);
}

/** By `armKey`. */
export function byArm<Item extends Arm>(items: Item[]): Map<string, Item[]> {
  return groupBy(items, onceForEachArm(armKey));
}

export function selectChecks(measure: string, { checks }: TrialRow): CheckResult[] {
  return (checks ?? []).filter(({ name, tier, visible }) =>
    measure === 'core'
      ? tier === 'core'
      : measure === 'visible'
        ? visible && tier !== 'info'
        : measure === `check:${name}`,
  );
}

function isInTime({ wallMs }: TrialRow, { withinWallMs }: Measure): boolean {
  return (wallMs ?? 0) <= (withinWallMs ?? Infinity);
}

function succeeds(row: TrialRow, asked: Measure): boolean {
  if (!isInTime(row, asked)) return false;
  if (asked.measure === 'accepted') return isAccepted(row);
  return !isTainted(row.findings) && selectChecks(asked.measure, row).every(({ passed }) => passed);
}

/** The scored trials that `measure: tests` cannot weigh. */
export function listUncredited(rows: TrialRow[]): TrialRow[] {
  return rows.filter((row) => isScored(row) && !row.testCredit);
}

/** Credit changes no status. Leaving out the trials that lack it could bend the mean either way, so none may. */
function withCredit(rows: TrialRow[], asked: Measure): TrialRow[] {
  const { length } = listUncredited(rows);
  if (length > 0)
    throw InputError.of(
      'measure',
      `${length} of the scored trials have no results for each test; regrade the experiment, or import them with their testCredit`,
    );
  return rows.map((row) => {
    if (!isScored(row)) return row;
    if (!isInTime(row, asked)) return { ...row, status: 'REJECTED', credit: 0 };
    return { ...row, credit: isTainted(row.findings) ? 0 : (row.testCredit?.share ?? 0) };
  });
}

/** The rows with each scored trial accepted or rejected by the measure, or given its credit. Tasks that lack its checks are left out. */
export function applyMeasure(rows: TrialRow[], asked: Measure): TrialRow[] {
  const measure = parseValue(measureSchema, asked.measure, 'measure');
  if (measure === 'accepted' && !asked.withinWallMs) return rows;
  const scored = rows.filter(isScored);
  if (asked.withinWallMs && scored.some(({ wallMs }) => wallMs === null))
    throw InputError.of('withinWall', 'some trials have no wall time; import them with their seconds');
  if (measure === 'tests') return withCredit(rows, asked);
  const lacking = new Set(
    scored.flatMap((row) =>
      measure !== 'accepted' && selectChecks(measure, row).length === 0 ? row.task : [],
    ),
  );
  const kept = rows.filter(({ task }) => !lacking.has(task));
  if (kept.length === 0 && rows.length > 0)
    throw InputError.of('measure', `no trial has a check that counts as "${measure}"`);
  return kept.map((row) =>
    isScored(row) ? { ...row, status: succeeds(row, asked) ? 'ACCEPTED' : 'REJECTED' } : row,
  );
}
