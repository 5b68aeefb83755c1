import jStat from 'jstat';
import { type DecisionRule, type FrozenSpec, pairingKey, type Scope, selectArms } from '#libs/core/spec';
import { type Method, scopeOf } from './estimate.js';
import { newcombe, TAIL, tQuantile, zQuantile } from './intervals.js';
import { padded } from './padded.js';
import { bisect, leastWhole } from './search.js';
import { withinTasks } from './these-tasks.js';
import { percent, points } from './percent.js';

const POWER = 0.8;
const USUAL_TARGET = 0.15;
const MOST = { tasks: 100_000, repetitions: 1000 };
const FALSE_COMPLETION_RATE = 0.1;

export interface Design {
  tasks: number;
  pairsPerTask: number;
}

/** What a rule could show, before any trial has run. */
export interface Prospect extends Design {
  name: string;
  scope: Scope;
  /** The true difference that passes its gates on the difference four times in five. Null if none does. */
  detectable: number | null;
  /** The true difference that `tasksNeeded` and `repetitionsNeeded` are for. */
  target: number;
  /** For the interval to clear its bound four times in five. Null if no number does. */
  tasksNeeded: number | null;
  /** The same, with the tasks as they are. */
  repetitionsNeeded: number | null;
  /** Why it can never be met. */
  neverMet: string | null;
  notes: string[];
}

/** The true difference between two arms at which each interval excludes zero four times in five. */
export interface Sensitivity {
  similarTasks: number | null;
  theseTasks: number | null;
}

type Bar = Method & Pick<DecisionRule, 'minUplift' | 'minLowerBound'>;

/** Of one pair, if the candidate gains alike on every task, and the baseline's chance is uniform over what that leaves. */
function pairVariance(difference: number): number {
  const size = Math.abs(difference);
  return ((1 - size) * (1 + 2 * size)) / 3;
}

/** Where the interval starts, for a result with this difference and the variance that is usual for it. */
function computeLowEnd(
  difference: number,
  { tasks, pairsPerTask }: Design,
  { interval, scope }: Method,
): number {
  const variance = pairVariance(difference) / pairsPerTask;
  if (scope === 'these-tasks') {
    const strata = [{ tasks, pairs: pairsPerTask }];
    return withinTasks({ difference, variance: variance / tasks, strata }).low;
  }
  if (tasks === 1)
    return newcombe(
      (pairsPerTask * (1 - difference)) / 2,
      (pairsPerTask * (1 + difference)) / 2,
      pairsPerTask,
    ).low;
  return interval === 'padded'
    ? padded({ count: tasks, mean: difference, variance: (variance * (tasks - 1)) / tasks }, -1).low
    : difference - tQuantile(1 - TAIL, tasks - 1) * Math.sqrt(variance / tasks);
}

/** The fewest wins beyond its losses with which the candidate passes. */
function leadNeeded(design: Design, bar: Bar): number | null {
  const pairs = design.tasks * design.pairsPerTask;
  return leastWhole(
    -pairs,
    pairs,
    (lead) =>
      lead / pairs >= (bar.minUplift ?? -1) &&
      computeLowEnd(lead / pairs, design, bar) > (bar.minLowerBound ?? -Infinity),
  );
}

function detectableBy(design: Design, bar: Bar): number | null {
  const lead = leadNeeded(design, bar);
  if (lead === null) return null;
  const pairs = design.tasks * design.pairsPerTask;
  const z = zQuantile(POWER);
  // A lead is a whole number, so the normal curve is cut halfway to the next below.
  return bisect(-1, 1, (truth) => truth - z * Math.sqrt(pairVariance(truth) / pairs) >= (lead - 0.5) / pairs);
}

export function computeSensitivity(design: Design): Sensitivity {
  const under = (scope: Scope): number | null =>
    detectableBy(design, { interval: 'padded', scope, minLowerBound: 0 });
  return { similarTasks: design.tasks > 1 ? under('similar-tasks') : null, theseTasks: under('these-tasks') };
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

function neverMet(rule: DecisionRule, design: Design): string | null {
  const { tasks } = design;
  if (tasks < rule.minTasks)
    return `it needs ${rule.minTasks} tasks (minTasks), and there ${tasks === 1 ? 'is 1' : `are ${tasks}`}`;
  const best = computeLowEnd(1, design, rule);
  return best <= (rule.minLowerBound ?? -Infinity)
    ? `even if the candidate won every pair, the interval would start at ${points(best)} points`
    : null;
}

/** With few tasks, the tasks that might have been drawn hold the interval open, however often these are run. */
function fewTasksNote(rule: DecisionRule, design: Design, target: number): string | null {
  if (rule.minLowerBound === undefined || scopeOf(rule, design.tasks) === 'these-tasks') return null;
  if (rule.interval !== 'padded')
    return `The ${rule.interval} interval is too narrow where tasks are few or lopsided. The default, padded, is not.`;
  const least = (1 + rule.minLowerBound) * TAIL ** (-1 / design.tasks) - 1;
  if (least < target) return null;
  const here = detectableBy(design, { ...rule, scope: 'these-tasks' });
  return [
    least < 1
      ? `To speak of tasks like these, ${design.tasks} tasks must show a difference above ${points(least)} points, whatever the repetitions.`
      : `${design.tasks} tasks are too few to speak of tasks like these, whatever the repetitions.`,
    here === null
      ? 'With more repetitions, scope: these-tasks could decide for these very tasks.'
      : `With scope: these-tasks, it would detect ${points(here)} points on these very tasks.`,
  ].join(' ');
}

/** `copies`: on how many nodes each trial runs. */
export function computeProspect(spec: FrozenSpec, rule: DecisionRule, copies: number = 1): Prospect {
  const keys = new Set(selectArms(spec, rule.baseline).map((arm) => pairingKey(spec, rule.baseline, arm)));
  const arms = selectArms(spec, rule.candidate).filter((arm) =>
    keys.has(pairingKey(spec, rule.candidate, arm)),
  );
  const pairsPerRepetition = arms.length * copies;
  const design = { tasks: spec.tasks.length, pairsPerTask: pairsPerRepetition * spec.repetitions };
  const { interval, scope, minUplift, minLowerBound, maxFalseCompletionRise: allowed } = rule;
  const bound = minLowerBound ?? 0;
  const target = minUplift !== undefined && minUplift > bound ? minUplift : bound + USUAL_TARGET;
  const byInterval: Bar = { interval, scope, minLowerBound: bound };
  const detectsTarget = (other: Partial<Design>): boolean =>
    (detectableBy({ ...design, ...other }, byInterval) ?? Infinity) <= target;
  const notes = [
    allowed !== undefined &&
      `Two equal arms, each with ${percent(FALSE_COMPLETION_RATE)} false completions, would fail maxFalseCompletionRise ${Math.round(100 * chanceOfRise(design.tasks * design.pairsPerTask, allowed))}% of the time.`,
    fewTasksNote(rule, design, target),
  ];
  return {
    ...design,
    name: rule.name,
    scope: scopeOf(rule, design.tasks),
    detectable: detectableBy(design, (minUplift ?? minLowerBound) === undefined ? byInterval : rule),
    target,
    tasksNeeded: leastWhole(Math.max(2, rule.minTasks), MOST.tasks, (tasks) => detectsTarget({ tasks })),
    repetitionsNeeded:
      design.tasks < rule.minTasks
        ? null
        : leastWhole(1, MOST.repetitions, (repetitions) =>
            detectsTarget({ pairsPerTask: pairsPerRepetition * repetitions }),
          ),
    neverMet: neverMet(rule, design),
    notes: notes.filter((note) => typeof note === 'string'),
  };
}
