import { group } from 'd3-array';
import { getOrCreate, sumOf } from '#libs/core/collections';
import { type Arm, armKey, type FrozenSpec, listArms } from '#libs/core/spec';
import { Estimate, gapBetween, type Outcomes } from './estimate.js';
import { pairUp } from './pairs.js';
import type { Interval } from './rates.js';
import { byArm, type TrialRow } from './rows.js';
import type { Context } from './warnings.js';

export const MAX_ARMS_COMPARED = 60;

/** How two arms did on one task or tag. */
export interface Split {
  name: string;
  pairs: number;
  first: number;
  second: number;
  /** The same, or under partial credit the sums of that. */
  firstScore: number;
  secondScore: number;
}

/** Two arms that these trials cannot tell apart, and where they differ all the same. */
export interface Tie {
  first: Arm;
  second: Arm;
  /** The second minus the first. */
  difference: number;
  interval: Interval;
  onTheseTasks: Interval;
  /** The tags on which one did better. The largest gap comes first, here and in `tasks`. */
  tags: Split[];
  tasks: Split[];
}

function gapOf({ firstScore, secondScore, pairs }: Split): number {
  return Math.abs(gapBetween(firstScore, secondScore)) / pairs;
}

function uneven(splits: Split[]): Split[] {
  return splits
    .filter((split) => gapOf(split) > 0)
    .sort((a, b) => gapOf(b) - gapOf(a) || a.name.localeCompare(b.name));
}

function includesZero(interval: Interval | null): interval is Interval {
  return interval !== null && interval.low <= 0 && interval.high >= 0;
}

interface Slot extends Pick<TrialRow, 'task' | 'status' | 'credit'> {
  /** The same in every arm for one task, repetition and planned node. */
  number: number;
}

/** An arm's scored trials, cut down to what an estimate reads, since each is read once for every other arm. */
interface ArmSide {
  arm: Arm;
  spec: FrozenSpec;
  /** In the order of their pairs. */
  slots: Slot[];
  byNumber: Map<number, Slot>;
}

function toArmSide(context: Context, arm: Arm, rows: TrialRow[], numbers: Map<string, number>): ArmSide {
  const side = { ...context, rows, filter: { ...arm, labels: {} } };
  const slots = pairUp([side, side], ['hardware', 'tools']).valid.map(({ baseline }) => {
    const { task, repetition, plannedNode, status, credit } = baseline;
    const number = getOrCreate(numbers, JSON.stringify([task, repetition, plannedNode]), () => numbers.size);
    return { task, status, credit, number };
  });
  return { arm, spec: context.spec, slots, byNumber: new Map(slots.map((slot) => [slot.number, slot])) };
}

/** Hardware and tools may differ, so any two scored trials of one slot are a valid pair. */
function estimateGap([first, second]: [ArmSide, ArmSide]): Estimate {
  const pairs: Outcomes[] = [];
  for (const baseline of first.slots) {
    const candidate = second.byNumber.get(baseline.number);
    if (candidate) pairs.push({ task: baseline.task, baseline, candidate });
  }
  return new Estimate(pairs, first.spec.seed);
}

function splitByTask({ byTask }: Estimate): Split[] {
  return byTask.map(({ task, pairs, baseline, candidate, baselineScore, candidateScore }) => ({
    name: task,
    pairs,
    first: baseline,
    second: candidate,
    firstScore: baselineScore,
    secondScore: candidateScore,
  }));
}

/** The splits of a thousand ties would take more memory than the trials, so they are made again for those that keep them. */
function compareArms(
  sides: [ArmSide, ArmSide],
): (Omit<Tie, 'tags' | 'tasks'> & { sides: [ArmSide, ArmSide]; hidden: number })[] {
  const [{ arm: first }, { arm: second }] = sides;
  const estimate = estimateGap(sides);
  const { difference, interval, onTheseTasks } = estimate;
  if (difference === null || !includesZero(interval) || !includesZero(onTheseTasks)) return [];
  const hidden = countHidden(splitByTask(estimate).filter((split) => gapOf(split) > 0));
  return [{ first, second, difference, interval, onTheseTasks, sides, hidden }];
}

function splitUp(sides: [ArmSide, ArmSide]): Pick<Tie, 'tags' | 'tasks'> {
  const { spec } = sides[0];
  const tasks = splitByTask(estimateGap(sides));
  const tagsOf = new Map(spec.tasks.map(({ name, tags }) => [name, [...new Set(tags)]]));
  const tagged = tasks.flatMap((split) => (tagsOf.get(split.name) ?? []).map((name) => ({ ...split, name })));
  const tags = [...group(tagged, ({ name }) => name)].map(([name, splits]) => ({
    name,
    pairs: sumOf(splits, ({ pairs }) => pairs),
    first: sumOf(splits, (split) => split.first),
    second: sumOf(splits, (split) => split.second),
    firstScore: sumOf(splits, (split) => split.firstScore),
    secondScore: sumOf(splits, (split) => split.secondScore),
  }));
  return { tags: uneven(tags), tasks: uneven(tasks) };
}

/** What a tie hides: the successes by which the arm that leads less still leads. */
function countHidden(splits: Split[]): number {
  const first = sumOf(splits, (split) => Math.max(0, split.first - split.second));
  const second = sumOf(splits, (split) => Math.max(0, split.second - split.first));
  return Math.min(first, second);
}

/**
 * Every two arms whose paired intervals both include zero, the closest first, but for arms that stopped early. Null past
 * the limit of arms. Only the first `contrasts` that `findContrasts` would give keep their tags and tasks.
 */
export function findTies(context: Context, rows: TrialRow[], contrasts: number = Infinity): Tie[] | null {
  const rowsOf = byArm(rows);
  const arms = listArms(context.spec).filter((arm) =>
    rowsOf.get(armKey(arm))?.every(({ stopped }) => !stopped),
  );
  if (arms.length > MAX_ARMS_COMPARED) return null;
  const numbers = new Map<string, number>();
  const sides = arms.map((arm) => toArmSide(context, arm, rowsOf.get(armKey(arm)) ?? [], numbers));
  const ties = sides.flatMap((first, index) =>
    sides.slice(index + 1).flatMap((second) => compareArms([first, second])),
  );
  ties.sort((a, b) => Math.abs(a.difference) - Math.abs(b.difference));
  const detailed = new Set(ties.toSorted((a, b) => b.hidden - a.hidden).slice(0, contrasts));
  return ties.map((tie) => {
    const { sides: own, hidden: _hidden, ...rest } = tie;
    return { ...rest, ...(detailed.has(tie) ? splitUp(own) : { tags: [], tasks: [] }) };
  });
}

/** A tie in which each arm leads somewhere. */
export interface Contrast extends Pick<Tie, 'first' | 'second'> {
  by: 'tag' | 'task';
  /** Where the first leads, then where the second does. */
  leads: [Split[], Split[]];
}

/** Those that hide most come first. Tags speak before single tasks. */
export function findContrasts(ties: Pick<Tie, 'first' | 'second' | 'tags' | 'tasks'>[]): Contrast[] {
  const leadsIn = (splits: Split[]): Contrast['leads'] => [
    splits.filter(({ first, second }) => first > second),
    splits.filter(({ first, second }) => first < second),
  ];
  return ties
    .filter(({ tasks }) => countHidden(tasks) > 0)
    .sort((a, b) => countHidden(b.tasks) - countHidden(a.tasks))
    .map(({ first, second, tags, tasks }) =>
      countHidden(tags) > 0
        ? { first, second, by: 'tag', leads: leadsIn(tags) }
        : { first, second, by: 'task', leads: leadsIn(tasks) },
    );
}
