import { group, median } from 'd3-array';
import { groupBy, sumOf, totalOf } from '#libs/core/collections';
import type { Ending, EnergyScope, Grade, Severity } from '#libs/core/protocol';
import { type FrozenSpec, labelsOf } from '#libs/core/spec';
import { type Horizon, computeHorizon } from './horizon.js';
import { STOPPED_TAIL, TAIL } from './intervals.js';
import { computeMoments, padded } from './padded.js';
import type { TaskCount } from './pass-at-k.js';
import { type Counts, countByStatus, type Interval, findTier, wilson } from './rates.js';
import { bootstrapRatio } from './resample.js';
import { byArm, byTask, selectChecks, isAccepted, isScored, sumScores, type TrialRow } from './rows.js';
import { cellWarnings, type Context, type Warning } from './warnings.js';

const MS_PER_HOUR = 3_600_000;

interface CellContext extends Context {
  mixesDiffer: boolean;
  /** Undefined unless these are the trials of one arm, and its tier was settled early. */
  findForecastTier?: (trials: TrialRow[]) => string | null | undefined;
}

/** The trials under one row and column. Each figure is worked out when it is read. */
export class Cell {
  readonly counts: Counts;
  /** Those of the skipped trials that `stopEarly` had no need of. */
  readonly stopped: number;
  private readonly scored: TrialRow[];
  private resampled?: Interval;
  private grouped?: TrialRow[][];
  private warned?: Warning[];

  constructor(
    readonly row: string[],
    readonly column: string[],
    readonly trials: TrialRow[],
    private readonly context: CellContext,
  ) {
    const byStatus = [...groupBy(trials, ({ status }) => status)];
    this.counts = countByStatus(byStatus.map(([status, { length }]) => ({ status, trials: length })));
    this.scored = trials.filter(isScored);
    this.stopped = sumOf(trials, ({ stopped = false }) => Number(stopped));
  }

  private get spec(): FrozenSpec {
    return this.context.spec;
  }

  private get scoredByTask(): TrialRow[][] {
    return (this.grouped ??= byTask(this.scored).map(([, rows]) => rows));
  }

  /** Those that all its trials share. */
  get labels(): Record<string, string> {
    const arms = [...byArm(this.trials).values()].map(([row]) => row as TrialRow);
    const [first = [], ...others] = arms.map((arm) => labelsOf(this.spec, arm));
    return Object.fromEntries(
      [...first].filter(([label, value]) => others.every((own) => own.get(label) === value)),
    );
  }

  get rate(): number | null {
    return this.scored.length === 0 ? null : sumScores(this.scored) / this.scored.length;
  }

  /** For tasks like these, each weighted equally. With one task, Wilson's. */
  get interval(): Interval | null {
    const rates = this.scoredByTask.map((rows) => sumScores(rows) / rows.length);
    return rates.length < 2
      ? this.wilson
      : padded(computeMoments(rates), 0, this.stopped > 0 ? STOPPED_TAIL : TAIL);
  }

  /** Partial credit varies less than passes and failures of the same mean, so for credit this errs on the wide side. */
  get wilson(): Interval | null {
    return this.stopped > 0 ? null : wilson(sumScores(this.scored), this.scored.length);
  }

  get tier(): string | null {
    const forecast = this.context.findForecastTier?.(this.trials);
    return forecast === undefined ? findTier(this.counts, this.spec.tiers) : forecast;
  }

  /** Those that have a scored trial. */
  get tasks(): number {
    return this.scoredByTask.length;
  }

  get bootstrap(): Interval | null {
    const tasks = this.scoredByTask;
    if (tasks.length < 2 || this.stopped > 0) return null;
    return (this.resampled ??= bootstrapRatio(
      tasks.map(sumScores),
      tasks.map(({ length }) => length),
      this.spec.seed,
    ));
  }

  get warnings(): Warning[] {
    const warnings = (this.warned ??= cellWarnings(this.trials, this.context));
    const full = findTier(this.counts, this.spec.tiers);
    if (this.scored.length < this.trials.length || this.tier === full) return warnings;
    const message = `The tier was settled on the first tasks and repetitions. The other trials ran anyway, and on all of them the tier is ${full === null ? 'none' : `"${full}"`}.`;
    return [...warnings, { code: 'STOPPED_EARLY', message }];
  }

  get taskCounts(): TaskCount[] {
    return byTask(this.trials).map(([, rows]) => ({
      accepted: rows.filter(isAccepted).length,
      scored: rows.filter(isScored).length,
    }));
  }

  /** Null unless every scored trial has a visible check. */
  get visiblePasses(): number | null {
    return totalOf(this.scored, (row) => {
      const checks = selectChecks('visible', row);
      return checks.length > 0 ? checks.every(({ passed }) => passed) : null;
    });
  }

  get fullPasses(): number | null {
    return totalOf(this.scored, ({ grade }) => grade && grade === 'PASS');
  }

  get outcomes(): { ending: Ending; grade: Grade | null; trials: number }[] {
    const ended = this.trials.flatMap(({ ending, grade }) => (ending ? { ending, grade } : []));
    const groups = [...group(ended, ({ ending, grade }) => `${ending} ${grade}`)].sort(([a], [b]) =>
      a < b ? -1 : 1,
    );
    return groups.flatMap(([, alike]) => (alike[0] ? { ...alike[0], trials: alike.length } : []));
  }

  get findings(): { code: string; severity: Severity; trials: number }[] {
    const all = this.trials.flatMap(({ findings }) => findings);
    const groups = [...group(all, ({ code, severity }) => `${code} ${severity}`)].sort(([a], [b]) =>
      a < b ? -1 : 1,
    );
    return groups.flatMap(([, alike]) => (alike[0] ? { ...alike[0], trials: alike.length } : []));
  }

  get falseCompletions(): number | null {
    return totalOf(this.scored, ({ falseCompletion }) => falseCompletion);
  }

  /** Over the agents' wall time, failures included. */
  get acceptedPerHour(): number | null {
    const wallMs = totalOf(this.scored, (row) => row.wallMs);
    return wallMs ? (this.counts.accepted * MS_PER_HOUR) / wallMs : null;
  }

  get promptTokensPerAccepted(): number | null {
    const tokens = totalOf(this.scored, ({ promptTokens }) => promptTokens);
    return tokens === null || this.counts.accepted === 0 ? null : tokens / this.counts.accepted;
  }

  /** The energy of all its scored trials, failures included. Null unless each was measured. */
  get joulesPerAccepted(): number | null {
    const joules = totalOf(this.scored, ({ energyJoules }) => energyJoules ?? null);
    return joules && this.counts.accepted > 0 ? joules / this.counts.accepted : null;
  }

  /** What that energy covers. Several, if its trials ran on unlike machines. */
  get energyScopes(): EnergyScope[] {
    const measured = this.scored.filter(({ energyJoules }) => energyJoules);
    return [...new Set(measured.map(({ energyScope }) => energyScope ?? 'UNKNOWN'))].sort();
  }

  get medianWallMs(): number | null {
    return median(this.scored, ({ wallMs }) => wallMs) ?? null;
  }

  get horizon(): Horizon | null {
    return computeHorizon(this.spec, this.scored);
  }
}
