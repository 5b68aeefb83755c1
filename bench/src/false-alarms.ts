// How often the four-gate rule is met by luck: seeded experiments whose two arms are equal.

import { decisions, type DecisionRule } from '#libs/spec';
import { Estimate, gatesOf, type Pair, percent, seededDraw, type TrialRow } from '#libs/stats';

const EXPERIMENTS = 2000;
const REPETITIONS = 3;
const CLAIMED_FAILURES = 0.2;
const STEPS = 2 ** 30;

const GATES = { minUplift: 0.15, minLowerBound: 0, maxFalseCompletionRise: 0, minWorkPerHourRatio: 1.1 };
const rules = decisions.parse(
  ['bootstrap', 't'].map((interval) => ({ name: interval, baseline: {}, candidate: {}, interval, ...GATES })),
);
const draw = seededDraw(1);
const uniform = (): number => draw(STEPS) / STEPS;

function trialOf(chance: number): TrialRow {
  const isAccepted = uniform() < chance;
  return {
    status: isAccepted ? 'ACCEPTED' : 'REJECTED',
    falseCompletion: !isAccepted && uniform() < CLAIMED_FAILURES,
    wallMs: 60_000 + draw(540_000),
  } as TrialRow;
}

function pairsOf(tasks: number): Pair[] {
  return Array.from({ length: tasks }, uniform).flatMap((chance, task) =>
    Array.from({ length: REPETITIONS }, (_, repetition) => ({
      task: String(task),
      repetition,
      baseline: trialOf(chance),
      candidate: trialOf(chance),
    })),
  );
}

function ratesAt(tasks: number): Record<string, number | string> {
  const runs = Array.from({ length: EXPERIMENTS }, (_, seed) => {
    const pairs = pairsOf(tasks);
    return { pairs, estimate: new Estimate(pairs, seed) };
  });
  const rateOf = (rule: DecisionRule, only?: string): string => {
    const met = runs.filter(({ pairs, estimate }) =>
      gatesOf(rule, estimate, pairs).every(({ name, passed }) => passed || name !== (only ?? name)),
    );
    return `${met.length} (${percent(met.length / EXPERIMENTS)})`;
  };
  const rates = rules.flatMap((rule): [string, string][] => [
    [`four gates, ${rule.interval}`, rateOf(rule)],
    [`minLowerBound alone, ${rule.interval}`, rateOf(rule, 'minLowerBound')],
  ]);
  return {
    tasks,
    ...Object.fromEntries(rates),
    'minUplift alone': rateOf(rules[0] as DecisionRule, 'minUplift'),
  };
}

console.table([10, 20, 30].map(ratesAt));
