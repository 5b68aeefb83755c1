import { ARM_FACTORS, type ArmFilter, type GateName } from '#libs/spec';
import type { Decision, Outcome } from './decision.js';
import type { Gate } from './gates.js';
import { percent } from './warnings.js';

export const TASK_SETS = ['SEALED', 'DEVELOPMENT', 'MIXED'] as const;

/** A decision, with what a reader must know to weigh it. */
export interface StatedDecision extends Decision {
  summary: string;
  registered: boolean;
  amended: boolean;
  originalOutcome: Outcome;
  ranOn: (typeof TASK_SETS)[number];
}

/** Such as +12.5 for a difference of 0.125. */
export function points(difference: number): string {
  const rounded = Number((100 * difference).toFixed(1));
  return `${rounded > 0 ? '+' : ''}${rounded}`;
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
  const unmeasured = passed === null ? 'not measured' : 'the baseline has none';
  return {
    what,
    needs: `${relation} ${format(threshold)}`,
    seen: observed === null ? unmeasured : format(observed),
    verdict: passed === null ? 'unknown' : passed ? 'passed' : 'failed',
  };
}

export function summarise({ rule, outcome, reason, comparison, gates }: Decision): string {
  const { difference, baselineRate, candidateRate, tasks } = comparison;
  const interval = comparison.intervalBy(rule.interval);
  const counted = [
    rule.measure !== 'accepted' &&
      `counting ${rule.measure} checks`.replace(/check:(.*) checks/s, 'the check $1'),
    rule.withinWall && `within ${Number((rule.withinWall / 60_000).toFixed(1))} min`,
  ];
  const seen =
    difference === null || !interval
      ? ''
      : `${nameOfSide(rule.candidate)} succeeded in ${percent(candidateRate ?? 0)} of trials and ${nameOfSide(rule.baseline)} in ${[percent(baselineRate ?? 0), ...counted].filter(Boolean).join(', ')}: ${points(difference)} points, with a 95% interval from ${points(interval.low)} to ${points(interval.high)} ${tasks === 1 ? 'for this task only' : `over ${tasks} tasks`}. `;
  const failed = gates
    .filter(({ passed }) => passed === false)
    .map(describeGate)
    .map(({ what, needs }) => `${what.toLowerCase()} ${needs}`);
  const verdicts: Record<Outcome, string> = {
    MET: 'That passes every gate of the rule.',
    NOT_MET: `The rule is not met. It asks for: ${failed.join('; ')}.`,
    PENDING: `There is no outcome yet. ${reason}`,
    INSUFFICIENT_DATA: `There is too little data to decide. ${reason}`,
  };
  return seen + verdicts[outcome];
}
