import jStat from 'jstat';
import { type DecisionRule, type FrozenSpec, pairingKey, selectArms } from '#libs/spec';
import { newcombe, tQuantile } from './intervals.js';
import { ENOUGH_TASKS, percent } from './warnings.js';

const POWER = 0.8;
/** Of one pair's difference, if a task's chance of success is anywhere from 0 to 1 with equal likelihood. */
const PAIR_VARIANCE = 1 / 3;
const USUAL_TARGET = 0.15;
const MOST_TASKS = 100_000;
const FALSE_COMPLETION_RATE = 0.1;

/** What a rule could show, before any trial has run. */
export interface Prospect {
  name: string;
  tasks: number;
  pairsPerTask: number;
  /** The true difference that passes its gates on the difference four times in five. Null if none does. */
  detectable: number | null;
  /** The true difference that `tasksNeeded` is for. */
  target: number;
  /** For the interval to clear its bound four times in five. Null if no number does. */
  tasksNeeded: number | null;
  /** Why it can never be met. */
  neverMet: string | null;
  notes: string[];
}

/** How far above a bound the truth must lie for the 95% interval to clear it. */
function marginAt(tasks: number, pairsPerTask: number): { interval: number; estimate: number } {
  // With one task the interval is over its pairs, at a chance of one half.
  const [variance, degrees] =
    tasks > 1 ? [PAIR_VARIANCE / pairsPerTask / tasks, tasks - 1] : [0.5 / pairsPerTask, 1e6];
  const estimate = tQuantile(POWER, degrees) * Math.sqrt(variance);
  return { estimate, interval: estimate + tQuantile(0.975, degrees) * Math.sqrt(variance) };
}

function tasksFor(gap: number, pairsPerTask: number): number | null {
  let [low, high] = [1, MOST_TASKS];
  if (marginAt(high, pairsPerTask).interval > gap) return null;
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (marginAt(middle, pairsPerTask).interval > gap) low = middle;
    else high = middle;
  }
  return high;
}

/** The chance that one of two equal arms has more than `allowed` false completions beyond the other's. */
export function chanceOfRise(pairs: number, allowed: number): number {
  const count = Math.min(pairs, 1000);
  const chances = Array.from({ length: count + 1 }, (_, claims) =>
    jStat.binomial.pdf(claims, count, FALSE_COMPLETION_RATE),
  );
  return chances.reduce(
    (sum, chance, baseline) =>
      sum + chance * chances.slice(Math.max(0, baseline + allowed + 1)).reduce((a, b) => a + b, 0),
    0,
  );
}

function neverMet(rule: DecisionRule, tasks: number, pairsPerTask: number): string | null {
  if (tasks < rule.minTasks)
    return `it needs ${rule.minTasks} tasks (minTasks), and there ${tasks === 1 ? 'is 1' : `are ${tasks}`}`;
  const best = tasks === 1 ? newcombe(0, pairsPerTask, pairsPerTask).low : 1;
  return best <= (rule.minLowerBound ?? -1)
    ? `even if the candidate won every pair, the interval would start at ${percent(best)}`
    : null;
}

/** `copies`: on how many nodes each trial runs. */
export function prospectOf(spec: FrozenSpec, rule: DecisionRule, copies: number = 1): Prospect {
  const keys = new Set(selectArms(spec, rule.baseline).map((arm) => pairingKey(spec, rule.baseline, arm)));
  const arms = selectArms(spec, rule.candidate).filter((arm) =>
    keys.has(pairingKey(spec, rule.candidate, arm)),
  );
  const [tasks, pairsPerTask] = [spec.tasks.length, arms.length * spec.repetitions * copies];
  const { minUplift, minLowerBound, maxFalseCompletionRise: allowed } = rule;
  const margin = marginAt(tasks, pairsPerTask);
  const bound = minLowerBound ?? 0;
  const byInterval = minLowerBound === undefined && minUplift !== undefined ? -1 : bound + margin.interval;
  const detectable = Math.max(byInterval, minUplift === undefined ? -1 : minUplift + margin.estimate);
  const target = minUplift !== undefined && minUplift > bound ? minUplift : bound + USUAL_TARGET;
  const needed = tasksFor(target - bound, pairsPerTask);
  const notes = [
    allowed !== undefined &&
      `Two equal arms, each with ${percent(FALSE_COMPLETION_RATE)} false completions, would fail maxFalseCompletionRise ${Math.round(100 * chanceOfRise(tasks * pairsPerTask, allowed))}% of the time.`,
    minLowerBound !== undefined &&
      rule.interval === 'bootstrap' &&
      tasks > 1 &&
      tasks < ENOUGH_TASKS &&
      `With under ${ENOUGH_TASKS} tasks the bootstrap interval is too narrow. Consider interval: t.`,
  ];
  return {
    name: rule.name,
    tasks,
    pairsPerTask,
    detectable: detectable <= 1 ? detectable : null,
    target,
    tasksNeeded: needed && Math.max(needed, rule.minTasks),
    neverMet: neverMet(rule, tasks, pairsPerTask),
    notes: notes.filter((note) => note !== false),
  };
}
