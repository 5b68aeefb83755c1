import { sumOf } from '#libs/core/collections';
import type { DecisionRule, Scope } from '#libs/core/spec';
import { newcombe, STOPPED_TAIL, TAIL, tInterval } from './intervals.js';
import { tailOfLook } from './looks.js';
import { computeMoments, padded } from './padded.js';
import type { Interval } from './rates.js';
import { bootstrapRatio, signFlipP } from './resample.js';
import { byTask, isAccepted, scoreOf, sumScores, type TrialRow } from './rows.js';
import { sampleOf, withinTasks } from './these-tasks.js';

/** What an estimate reads of a pair. */
export interface Outcomes extends Record<'baseline' | 'candidate', Pick<TrialRow, 'status' | 'credit'>> {
  task: string;
}

export interface TaskDifference {
  task: string;
  pairs: number;
  /** Successes on each side. */
  baseline: number;
  candidate: number;
  /** The same, or under partial credit the sums of that. */
  baselineScore: number;
  candidateScore: number;
  difference: number;
}

/** Sums of partial credit differ in their last digits where they should be equal. */
const NOISE = 1e-9;

export function gapBetween(from: number, to: number): number {
  return Math.abs(to - from) < NOISE ? 0 : to - from;
}

/** Which interval a rule is judged by. */
export type Method = Pick<DecisionRule, 'interval' | 'scope'>;

/** One task can speak only of itself. */
export function scopeOf({ scope }: Method, tasks: number): Scope {
  return tasks === 1 ? 'these-tasks' : scope;
}

function gcd(a: number, b: number): number {
  return b === 0 ? a : gcd(b, a % b);
}

export interface Caution {
  /** The run stopped early. The interval is then wider, and the other intervals and the p-value are withheld. */
  isStopped?: boolean;
  look?: number;
}

/** Candidate minus baseline: the mean within each task, then over tasks. Resampling is done when first asked for. */
export class Estimate {
  readonly byTask: TaskDifference[];
  /** The tasks' differences times `scale`, which makes them whole numbers if any safe one does. */
  private readonly scaled: number[];
  private readonly scale: number;
  /** For each task, the sum of its trials' squared scores. */
  private readonly squares: number[] = [];
  private resampled?: Interval;
  private flipped?: number;
  readonly isStopped: boolean;
  /** The chance of missing on each side of its intervals. */
  readonly tail: number;

  constructor(
    pairs: Outcomes[],
    private readonly seed: number,
    { isStopped = false, look = 1 }: Caution = {},
  ) {
    this.isStopped = isStopped;
    this.tail = Math.min(tailOfLook(look), isStopped ? STOPPED_TAIL : TAIL);
    this.byTask = byTask(pairs).map(([task, own]) => {
      let baseline = 0;
      let candidate = 0;
      let squares = 0;
      let hasCredit = false;
      for (const pair of own) {
        baseline += Number(isAccepted(pair.baseline));
        candidate += Number(isAccepted(pair.candidate));
        squares += scoreOf(pair.baseline) ** 2 + scoreOf(pair.candidate) ** 2;
        hasCredit ||= pair.baseline.credit !== undefined || pair.candidate.credit !== undefined;
      }
      const baselineScore = hasCredit ? sumScores(own.map((pair) => pair.baseline)) : baseline;
      const candidateScore = hasCredit ? sumScores(own.map((pair) => pair.candidate)) : candidate;
      this.squares.push(squares);
      return {
        task,
        pairs: own.length,
        baseline,
        candidate,
        baselineScore,
        candidateScore,
        difference: gapBetween(baselineScore, candidateScore) / own.length,
      };
    });
    const common = this.byTask.reduce(
      (multiple, { pairs: count }) =>
        Number.isSafeInteger(multiple) ? (multiple / gcd(multiple, count)) * count : multiple,
      1,
    );
    this.scale = Number.isSafeInteger(common * this.tasks) ? common : 1;
    this.scaled = this.byTask.map(
      ({ baselineScore, candidateScore, pairs: count }) =>
        gapBetween(baselineScore, candidateScore) * (this.scale / count),
    );
  }

  get tasks(): number {
    return this.byTask.length;
  }

  get difference(): number | null {
    if (this.tasks === 0) return null;
    const mean = sumOf(this.scaled, (value) => value) / (this.scale * this.tasks);
    // So that partial credit too can lie exactly on a threshold.
    return this.scaled.every(Number.isInteger) ? mean : Number(mean.toFixed(12)) || 0;
  }

  get baselineRate(): number | null {
    return this.tasks === 0
      ? null
      : sumOf(this.byTask, ({ baselineScore, pairs }) => baselineScore / pairs) / this.tasks;
  }

  get candidateRate(): number | null {
    return this.tasks === 0
      ? null
      : sumOf(this.byTask, ({ candidateScore, pairs }) => candidateScore / pairs) / this.tasks;
  }

  /** For tasks like these. With one task, Newcombe's. */
  get interval(): Interval | null {
    return this.intervalBy({ interval: 'padded', scope: 'similar-tasks' });
  }

  get onTheseTasks(): Interval | null {
    return this.isStopped ? null : this.intervalBy({ interval: 'padded', scope: 'these-tasks' });
  }

  get bootstrap(): Interval | null {
    if (this.tasks < 2 || this.isStopped) return null;
    return (this.resampled ??= bootstrapRatio(
      this.scaled,
      this.scaled.map(() => this.scale),
      this.seed,
    ));
  }

  get t(): Interval | null {
    if (this.isStopped) return null;
    return tInterval(
      this.byTask.map(({ difference }) => difference),
      this.difference ?? 0,
    );
  }

  /** Only with one task, and for that task only. */
  get newcombe(): Interval | null {
    const [only] = this.byTask;
    return only && this.tasks === 1 && !this.isStopped
      ? newcombe(only.baselineScore, only.candidateScore, only.pairs)
      : null;
  }

  get pValue(): number | null {
    return this.tasks === 0 || this.isStopped ? null : (this.flipped ??= signFlipP(this.scaled, this.seed));
  }

  /** Tasks on which the candidate did better. */
  get wins(): number {
    return this.scaled.filter((value) => value > 0).length;
  }

  get losses(): number {
    return this.scaled.filter((value) => value < 0).length;
  }

  get ties(): number {
    return this.tasks - this.wins - this.losses;
  }

  /** Only `padded` and the interval for these tasks heed a tail, so they stand in where the estimate has its own. */
  intervalBy({ interval, scope }: Method, tail: number = this.tail): Interval | null {
    const { byTask: tasks, difference } = this;
    if (difference === null) return null;
    const isWidened = this.tail < TAIL;
    if (scope === 'these-tasks' || (isWidened && tasks.length === 1))
      return withinTasks(sampleOf(tasks, this.squares, difference), tail);
    if (tasks.length === 1) return this.newcombe;
    if (interval !== 'padded' && !isWidened) return this[interval];
    return padded(computeMoments(tasks.map((task) => task.difference)), -1, tail);
  }
}
