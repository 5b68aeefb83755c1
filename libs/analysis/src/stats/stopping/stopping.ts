// What `stopEarly` makes of an experiment's trials. It follows from the scores alone, and only from unbroken prefixes,
// so neither the order in which trials finish nor a crash can change it.

import {
  type Arm,
  armKey,
  type DecisionRule,
  findBestMargin,
  type FrozenSpec,
  InputError,
  listArms,
  selectArms,
  stopsEarly,
} from '#libs/core/spec';
import { compare } from '../comparison.js';
import type { Look } from '../looks.js';
import { byArm, isScored, scoreOf, type TrialRow } from '../rows.js';
import { type Contest, runContest } from './contest.js';
import type { Stop } from './forecast.js';
import { findRuleStop, type RuleStop } from './rule.js';
import { designOf, readPrefix } from './series.js';
import { findTierStop } from './tier.js';

export interface StoppingEvidence {
  spec: FrozenSpec;
  rows: TrialRow[];
  cancelledArms?: Arm[];
  /** One for each rule. Default: first looks. */
  looks?: Look[];
}

export interface Stopping {
  /** One for each rule. */
  rules: (RuleStop | null)[];
  /** By arm, for those that stop before their last slot. */
  tiers: Map<string, string | null>;
  contest: (Contest & { arms: Arm[] }) | null;
  /** The arms that stop before their last slot, with the number of slots that their questions need. */
  needed: Map<string, number>;
}

export function listRuleArms(spec: FrozenSpec, { baseline, candidate }: DecisionRule): Arm[] {
  return [...selectArms(spec, baseline), ...selectArms(spec, candidate)];
}

/** An arm that was cancelled, or could not run at all, would hold up the others for good. */
export function listContenders({ spec, rows, cancelledArms = [] }: StoppingEvidence): Arm[] {
  const cancelled = new Set(cancelledArms.map(armKey));
  const able = new Set(rows.filter(({ status }) => status !== 'ERRORED').map(armKey));
  return listArms(spec).filter((arm) => able.has(armKey(arm)) && !cancelled.has(armKey(arm)));
}

/** With every trial reused there is nothing to save, and all of them count. */
function hasOwnTrials(rows: TrialRow[]): boolean {
  return rows.some(({ reusedFrom }) => !reusedFrom);
}

function readDifferences(spec: FrozenSpec, rows: TrialRow[], rule: DecisionRule): number[] {
  const { measure, withinWall: withinWallMs, mayDiffer } = rule;
  const side = { spec, rows, caveats: [] };
  try {
    const { pairs, invalid } = compare(
      { ...side, filter: rule.baseline },
      { ...side, filter: rule.candidate },
      { measure, withinWallMs, mayDiffer },
    );
    // A comparison leaves stopped pairs out, and their slots are not whole.
    return readPrefix(spec, [...pairs, ...invalid, ...rows.filter(({ stopped }) => stopped)], (pair) =>
      'reason' in pair || 'status' in pair ? null : scoreOf(pair.candidate) - scoreOf(pair.baseline),
    );
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}

/** Null without `stopEarly`. */
export function findStopping(evidence: StoppingEvidence): Stopping | null {
  const { spec, rows, cancelledArms = [], looks = [] } = evidence;
  if (!stopsEarly(spec)) return null;
  const design = designOf(spec);
  const planned = design.tasks * design.repetitions;
  const cancelled = new Set(cancelledArms.map(armKey));
  const rowsByArm = byArm(rows);
  const rowsOf = (arm: Arm): TrialRow[] => rowsByArm.get(armKey(arm)) ?? [];
  const outcomesOf = (arm: Arm): number[] =>
    readPrefix(spec, rowsOf(arm), (row) => (isScored(row) ? scoreOf(row) : null));
  const needs = new Map<string, number>();
  const need = (arm: Arm, slots: number | null = null): void =>
    void needs.set(armKey(arm), Math.max(needs.get(armKey(arm)) ?? 0, slots ?? planned));

  const rules = spec.decisions.map((rule, index) => {
    const arms = listRuleArms(spec, rule);
    if (arms.some((arm) => cancelled.has(armKey(arm)))) return null;
    const own = arms.flatMap(rowsOf);
    const { number = 1, isKnown = true } = looks[index] ?? {};
    const mayStop = stopsEarly(spec, 'decisions') && isKnown && hasOwnTrials(own);
    const stop = mayStop ? findRuleStop(rule, design, readDifferences(spec, own, rule), number) : null;
    for (const arm of arms) need(arm, stop?.slots);
    return stop;
  });

  const tiers = new Map<string, Stop<string | null> | null>();
  for (const arm of spec.tiers.length > 0 ? listArms(spec) : []) {
    const stop =
      stopsEarly(spec, 'tiers') && hasOwnTrials(rowsOf(arm))
        ? findTierStop(spec.tiers, design, outcomesOf(arm), rowsOf(arm).length)
        : null;
    tiers.set(armKey(arm), stop);
    need(arm, stop?.slots);
  }

  const margin = findBestMargin(spec);
  const arms = margin === null ? [] : listContenders(evidence);
  const mayStop =
    stopsEarly(spec, 'best') && arms.length > 1 && arms.some((arm) => hasOwnTrials(rowsOf(arm)));
  const contest = mayStop ? { ...runContest(design, arms.map(outcomesOf), margin ?? 0), arms } : null;
  for (const [index, arm] of arms.entries()) need(arm, contest?.stops[index]);

  const needed = new Map([...needs].filter(([, slots]) => slots < planned));
  return {
    rules,
    tiers: new Map(
      [...tiers].flatMap(([arm, stop]) => (stop && needed.has(arm) ? [[arm, stop.answer]] : [])),
    ),
    contest,
    needed,
  };
}
