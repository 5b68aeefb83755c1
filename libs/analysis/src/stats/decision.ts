import type { Reviewed } from '#libs/core/protocol';
import { type Arm, armKey, type DecisionRule, InputError, type Scope, selectArms } from '#libs/core/spec';
import { compare, type CompareOptions, Comparison } from './comparison.js';
import { Estimate, scopeOf } from './estimate.js';
import { type Gate, computeGates } from './gates.js';
import { holm } from './intervals.js';
import type { Look } from './looks.js';
import { type Pair, type Side, trialsOf } from './pairs.js';
import { isScored, type TrialRow } from './rows.js';
import type { RuleStop } from './stopping/rule.js';
import { buildSlotFinder } from './stopping/series.js';
import { listRuleArms, type Stopping } from './stopping/stopping.js';
import { percent, points } from './percent.js';
import { type Context, type Warning } from './warnings.js';

export const OUTCOMES = ['PENDING', 'MET', 'NOT_MET', 'INSUFFICIENT_DATA'] as const;
export type Outcome = (typeof OUTCOMES)[number];

export interface Decision {
  name: string;
  rule: DecisionRule;
  outcome: Outcome;
  /** Which tasks the outcome speaks of. */
  scope: Scope;
  /** Why it is PENDING or INSUFFICIENT_DATA. */
  reason: string | null;
  comparison: Comparison;
  gates: Gate[];
  /** The sign-flip p-value by Holm's method, among the rules and reruns that share its baseline. */
  adjustedPValue: number | null;
  /** Above 1 if earlier rules were judged on trials that it reuses. Its interval is then wider. */
  look: number;
  /** Null unless the outcome rests on the first tasks and repetitions only. */
  stop: EarlyStop | null;
}

export interface EarlyStop {
  /** How many tasks and repetitions the outcome rests on. */
  slots: number;
  planned: number;
  /** Null unless all of its trials ran anyway. */
  fullOutcome: Outcome | null;
}

/** One experiment in one revision. */
export interface Results extends Context {
  rows: TrialRow[];
  /** Those of its reviews. */
  packets?: Reviewed[];
  cancelled: boolean;
  cancelledArms?: Arm[];
  /** One for each rule. Default: first looks. */
  looks?: Look[];
  stopping?: Stopping | null;
}

type Verdict = Pick<Decision, 'outcome' | 'reason'>;

function insufficient(reason: string): Verdict {
  return { outcome: 'INSUFFICIENT_DATA', reason };
}

function verdictOf(
  rule: DecisionRule,
  { tasks, validPairs, invalidPairs, attrition }: Comparison,
  gates: Gate[],
): Verdict {
  const { numerator, denominator } = rule.maxAttrition;
  if (tasks < rule.minTasks)
    return insufficient(`${tasks} tasks have a valid pair, and the rule needs ${rule.minTasks}.`);
  if (invalidPairs * denominator > numerator * (validPairs + invalidPairs))
    return insufficient(
      `${percent(attrition)} of the planned pairs are invalid, and the rule allows ${percent(numerator / denominator)}.`,
    );
  if (gates.some(({ passed }) => passed === false)) return { outcome: 'NOT_MET', reason: null };
  const unmeasured = gates.filter(({ passed }) => passed === null).map(({ name }) => name);
  return unmeasured.length > 0
    ? insufficient(`${unmeasured.join(' and ')} cannot be measured on these trials.`)
    : { outcome: 'MET', reason: null };
}

/** The gates that would fail with the candidate's unscored trials rejected, and the baseline's accepted. */
function failingAtWorst(
  rule: DecisionRule,
  { pairs, invalid }: Comparison,
  seed: number,
  look: number,
): string[] {
  const asIf = (row: TrialRow | null, partner: TrialRow | null, status: TrialRow['status']): TrialRow =>
    row && isScored(row)
      ? row
      : {
          ...((row ?? partner) as TrialRow),
          status,
          credit: undefined,
          wallMs: row?.wallMs ?? partner?.wallMs ?? 0,
          falseCompletion: false,
        };
  const filled = invalid
    .filter(({ baseline, candidate }) => ![baseline, candidate].every((row) => row && isScored(row)))
    .map(({ baseline, candidate, ...pair }): Pair => ({
      ...pair,
      baseline: asIf(baseline, candidate, 'ACCEPTED'),
      candidate: asIf(candidate, baseline, 'REJECTED'),
    }));
  if (filled.length === 0) return [];
  const all = [...pairs, ...filled];
  return computeGates(rule, new Estimate(all, seed, { look }), all).flatMap(({ name, passed }) =>
    passed === false ? name : [],
  );
}

/** For a rule that is met only because it names the bootstrap or t. */
function narrowWarnings({ interval, minLowerBound }: DecisionRule, comparison: Comparison): Warning[] {
  const low = comparison.interval?.low;
  if (interval === 'padded' || low === undefined || low > (minLowerBound ?? -Infinity)) return [];
  const message = `The rule's ${interval} interval is too narrow where tasks are few or lopsided. Under the padded interval, which starts at ${points(low)} points, it would not be met.`;
  return [{ code: 'NARROW_INTERVAL', message }];
}

function sidesOf(rule: DecisionRule, results: Results): [Side, Side] {
  return [
    { ...results, filter: rule.baseline },
    { ...results, filter: rule.candidate },
  ];
}

function optionsOf({ measure, withinWall, mayDiffer }: DecisionRule, look: number): CompareOptions {
  return { measure, withinWallMs: withinWall, mayDiffer, look };
}

/** Why nothing may be judged, or not yet. Null if all of the rule's trials have run. */
function findObstacle(sides: [Side, Side]): Verdict | null {
  const has = (test: (row: TrialRow) => unknown): boolean => sides.some((side) => trialsOf(side).some(test));
  if (has(({ status }) => status === 'PENDING'))
    return { outcome: 'PENDING', reason: 'Its trials are not all done.' };
  return has(({ stopped }) => stopped)
    ? insufficient('Its first trials no longer settle it, and the others were stopped. Finish the plan.')
    : null;
}

/** So that nobody can stop while ahead. */
function findCancellation(rule: DecisionRule, results: Results): Verdict | null {
  const cancelled = new Set(results.cancelledArms?.map(armKey));
  const arm = listRuleArms(results.spec, rule).find((one) => cancelled.has(armKey(one)));
  if (arm) return insufficient(`The arm ${armKey(arm)} was cancelled before its trials were done.`);
  const isCut = ({ status, stopped }: TrialRow): boolean =>
    status === 'PENDING' || (status === 'SKIPPED' && !stopped);
  return results.cancelled && sidesOf(rule, results).some((side) => trialsOf(side).some(isCut))
    ? insufficient('The experiment was cancelled before these trials were done.')
    : null;
}

function decideInFull(rule: DecisionRule, results: Results, look: number): Decision {
  const sides = sidesOf(rule, results);
  let comparison = new Comparison(sides, [], []);
  let verdict = findCancellation(rule, results) ?? findObstacle(sides);
  try {
    comparison = compare(...sides, optionsOf(rule, look));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    verdict ??= insufficient(`${error.message}.`);
  }

  const gates = computeGates(rule, comparison, comparison.pairs);
  verdict ??= verdictOf(rule, comparison, gates);
  const fragile = verdict.outcome === 'MET' ? failingAtWorst(rule, comparison, results.spec.seed, look) : [];
  if (fragile.length > 0) {
    const message = `With the candidate's unscored trials rejected and the baseline's accepted, ${fragile.join(' and ')} would fail.`;
    comparison.ownWarnings.push({ code: 'ATTRITION_SENSITIVE', message });
  }
  if (verdict.outcome === 'MET') comparison.ownWarnings.push(...narrowWarnings(rule, comparison));
  const isJudged = verdict.outcome === 'MET' || verdict.outcome === 'NOT_MET';
  const scope = scopeOf(rule, isJudged ? comparison.tasks : results.spec.tasks.length);
  return {
    name: rule.name,
    rule,
    ...verdict,
    scope,
    comparison,
    gates,
    adjustedPValue: null,
    look,
    stop: null,
  };
}

/** The trials past the prefix are kept, and have no part in the outcome: which of them ran is a matter of timing. */
function decideEarly(full: Decision, results: Results, { answer, slots }: RuleStop): Decision {
  const { rule, look } = full;
  const { spec } = results;
  const slotOf = buildSlotFinder(spec);
  const sides = sidesOf(rule, { ...results, rows: results.rows.filter((row) => slotOf(row) < slots) });
  const comparison = compare(...sides, { ...optionsOf(rule, look), isStopped: true });
  comparison.ownWarnings.push({
    code: 'STOPPED_EARLY',
    message:
      'Stopping biases the difference, on average by up to about 5 points. The interval is widened for that. It may include zero beside MET, and does not reopen the outcome.',
  });
  const gates = computeGates(rule, new Estimate(comparison.pairs, spec.seed, { look }), comparison.pairs).map(
    (gate) => (gate.name === 'minLowerBound' ? { ...gate, observed: null } : gate),
  );
  const fullOutcome = findObstacle(sidesOf(rule, results)) ? null : full.outcome;
  const stop = { slots, planned: spec.tasks.length * spec.repetitions, fullOutcome };
  return {
    ...full,
    outcome: answer,
    reason: null,
    scope: scopeOf(rule, spec.tasks.length),
    comparison,
    gates,
    stop,
  };
}

function decide(rule: DecisionRule, index: number, results: Results): Decision {
  const full = decideInFull(rule, results, results.looks?.[index]?.number ?? 1);
  const stop = results.stopping?.rules[index];
  return stop && !findCancellation(rule, results) ? decideEarly(full, results, stop) : full;
}

/** What `family` chances at luck do to this decision's evidence. */
function effectOfFamily({ rule, comparison }: Decision, family: number, adjustedPValue: number): string {
  const { pValue, tasks } = comparison;
  if (pValue === null) return '';
  if (rule.scope === 'similar-tasks' && (rule.interval !== 'padded' || tasks === 1))
    return ` Holm's adjustment takes this one's p-value from ${pValue.toPrecision(2)} to ${adjustedPValue.toPrecision(2)}.`;
  // The sign-flip p-value is of another scope, or assumes a symmetry that the rule's interval does not.
  const widened = comparison.intervalBy(rule, comparison.tail / family);
  return widened
    ? ` Widened to hold for all of them at once, this one's interval is from ${points(widened.low)} to ${points(widened.high)} points.`
    : '';
}

/** `otherRuns` are the other experiments with an identical spec. Each is one more chance for a rule to be met by luck. */
export function decideAll(results: Results, otherRuns: Results[] = []): Decision[] {
  const { spec } = results;
  const [own = [], ...others] = [results, ...otherRuns].map((each) =>
    spec.decisions.map((rule, index) => decide(rule, index, each)),
  );
  const baselineOf = ({ rule }: Decision): Set<string> =>
    new Set(selectArms(spec, rule.baseline).map(armKey));
  return own.map((decision) => {
    const arms = baselineOf(decision);
    const family = [...own, ...others.flat()].filter((other) =>
      [...baselineOf(other)].some((arm) => arms.has(arm)),
    );
    const { pValue } = decision.comparison;
    const adjusted =
      holm(family.map(({ comparison }) => comparison.pValue ?? 1))[family.indexOf(decision)] ?? 1;
    if (family.length > 1) {
      const reruns = otherRuns.length > 0 ? `, in ${otherRuns.length + 1} runs of this spec` : '';
      const effect = effectOfFamily(decision, family.length, adjusted);
      decision.comparison.ownWarnings.push({
        code: 'MULTIPLE_DECISIONS',
        message: `${family.length} decisions share this baseline${reruns}.${effect}`,
      });
    }
    return { ...decision, adjustedPValue: pValue === null ? null : adjusted };
  });
}
