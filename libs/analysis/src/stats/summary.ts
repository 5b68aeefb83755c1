import { ARM_FACTORS, type ArmFilter, type GateName, type Scope } from '#libs/core/spec';
import type { Decision, Outcome } from './decision.js';
import { scopeOf } from './estimate.js';
import type { Gate } from './gates.js';
import type { Interval } from './rates.js';
import { percent, points } from './percent.js';

export const TASK_SETS = ['SEALED', 'DEVELOPMENT', 'MIXED'] as const;
export type TaskSet = (typeof TASK_SETS)[number];

/** A decision, with what a reader must know to weigh it. */
export interface StatedDecision extends Decision {
  summary: string;
  intervals: { name: string; interval: Interval }[];
  registered: boolean;
  amended: boolean;
  originalOutcome: Outcome;
  ranOn: TaskSet;
  /** The outcome of the earlier experiment that first compared these arms on some of these trials. */
  firstLook: { experimentId: string; outcome: Outcome } | null;
}

function nameOfSide(filter: ArmFilter): string {
  const labels = Object.entries(filter.labels).map(([label, value]) => `${label} ${value}`);
  return [...ARM_FACTORS.flatMap((factor) => filter[factor] ?? []), ...labels].join(' / ');
}

const GATE_WORDS: Record<GateName, [string, string, (value: number) => string]> = {
  minUplift: ['Difference', 'at least', (value): string => `${points(value)} points`],
  minLowerBound: ['Low end of the interval', 'above', (value): string => `${points(value)} points`],
  maxFalseCompletionRise: ['Rise in false completions', 'at most', String],
  minWorkPerHourRatio: [
    'Accepted work per hour',
    'at least',
    (value): string => `${Number(value.toFixed(3))} times`,
  ],
};

export function describeGate({ name, threshold, observed, passed }: Gate): {
  what: string;
  needs: string;
  seen: string;
  verdict: string;
} {
  const [what, relation, format] = GATE_WORDS[name];
  const absent = name === 'minLowerBound' ? 'withheld after a stop' : 'the baseline has none';
  const unmeasured = passed === null ? 'not measured' : absent;
  return {
    what,
    needs: `${relation} ${format(threshold)}`,
    seen: observed === null ? unmeasured : format(observed),
    verdict: passed === null ? 'unknown' : passed ? 'passed' : 'failed',
  };
}

/** Such as "for tasks like these". */
export function describeScope(scope: Scope, tasks: number): string {
  if (scope === 'similar-tasks') return 'for tasks like these';
  return tasks === 1 ? 'for this task only' : 'for these tasks only';
}

function span({ low, high }: Interval): string {
  return `from ${points(low)} to ${points(high)}`;
}

/** The rule's own interval first, and then those that it is not judged by. */
export function listIntervals({ rule, comparison, look }: Decision): { name: string; interval: Interval }[] {
  const { tasks } = comparison;
  const scope = scopeOf(rule, tasks);
  const own = describeScope(scope, tasks);
  const isOlder = rule.interval !== 'padded' && tasks > 1 && look === 1;
  const candidates: [string, Interval | null | false][] = [
    [isOlder ? `${own}, by the rule's ${rule.interval} method` : own, comparison.intervalBy(rule)],
    [`${own}, by the padded method`, isOlder && comparison.interval],
    scope === 'similar-tasks'
      ? [describeScope('these-tasks', tasks), comparison.onTheseTasks]
      : [describeScope('similar-tasks', tasks), tasks > 1 && !comparison.isStopped && comparison.interval],
  ];
  return candidates.flatMap(([name, interval]) => (interval ? { name, interval } : []));
}

function describeEvidence(decision: Decision): string[] {
  const { rule, comparison } = decision;
  const { difference, baselineRate, candidateRate, tasks } = comparison;
  if (difference === null) return [];
  const counted = [
    !['accepted', 'tests'].includes(rule.measure) &&
      `counting ${rule.measure} checks`.replace(/check:(.*) checks/s, 'the check $1'),
    rule.withinWall && `within ${Number((rule.withinWall / 60_000).toFixed(1))} min`,
  ];
  const intervals = listIntervals(decision).map(({ name, interval }) => `${span(interval)} ${name}`);
  const [ours, theirs] = [nameOfSide(rule.candidate), nameOfSide(rule.baseline)];
  const lead =
    rule.measure === 'tests'
      ? `${ours} earned ${percent(candidateRate ?? 0)} of the credit for tests and ${theirs}`
      : `${ours} succeeded in ${percent(candidateRate ?? 0)} of trials and ${theirs} in`;
  return [
    `${lead} ${[percent(baselineRate ?? 0), ...counted].filter(Boolean).join(', ')}: ${points(difference)} points over ${tasks === 1 ? 'one task' : `${tasks} tasks`}.`,
    `The 95% interval${decision.look > 1 ? `, widened for look ${decision.look},` : ''} is ${intervals.join('; ')}.`,
  ];
}

function describeStop({ stop }: Decision): string[] {
  if (!stop) return [];
  const { slots, planned, fullOutcome } = stop;
  const rest = fullOutcome
    ? `. The other trials ran anyway, and on all of them the outcome is ${fullOutcome}`
    : '; the full run would very likely agree';
  return [`It stopped after ${slots} of ${planned} tasks and repetitions${rest}.`];
}

export function summarise(decision: Decision): string {
  const { rule, outcome, scope, reason, comparison, gates } = decision;
  const where = describeScope(scope, comparison.tasks);
  const failed = gates
    .filter(({ passed }) => passed === false)
    .map(describeGate)
    .map(({ what, needs }) => `${what.toLowerCase()} ${needs}`);
  const mayBeLuck =
    rule.minLowerBound === undefined &&
    (rule.minUplift ?? -1) >= 0 &&
    (comparison.intervalBy(rule)?.low ?? 0) <= 0;
  const verdicts: Record<Outcome, string> = {
    MET: `The rule is met ${where}: every gate passes.${mayBeLuck ? ' But no gate is on the interval, which shows no gain beyond luck.' : ''}`,
    NOT_MET: `The rule is not met ${where}.${failed.length > 0 ? ` It asks for: ${failed.join('; ')}.` : ''}`,
    PENDING: `There is no outcome yet ${where}. ${reason}`,
    INSUFFICIENT_DATA: `There is too little data to decide ${where}. ${reason}`,
  };
  return [...describeEvidence(decision), verdicts[outcome], ...describeStop(decision)].join(' ');
}
