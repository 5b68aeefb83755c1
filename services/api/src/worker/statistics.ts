import { z } from 'zod';
import {
  type ExperimentView,
  findEarlierRuns,
  getExperiment,
  type Ledger,
  listSharedArms,
  readLooks,
  summariseReuse,
  listHoldoutsOf,
  listPreflight,
  readPackets,
  specAt,
  combineVerdictsByAttempt,
} from '#libs/store/ledger';
import {
  comparisonProblem,
  crossComparisonProblem,
  findBestMargin,
  InputError,
  parseValue,
  positiveDuration,
} from '#libs/core/spec';
import {
  buildMatrix,
  compare,
  type Comparison,
  decideAll,
  findBest,
  findStopping,
  type Look,
  type StatedBest,
  type Matrix,
  type Measure,
  type Results,
  type StatedDecision,
  listIntervals,
  summarise,
  type Tie,
  findTies,
  applyMeasure,
} from '#libs/analysis/stats';
import { parseFilter } from '../experiments/given-spec.js';
import { parseWhere } from '../experiments/trial-filter.js';
import { revisionOf } from '../experiments/trial-pages.js';
import type { CompareArgs, TiesArgs } from '../schema/comparison.js';
import type { MatrixArgs, MeasureArgs } from '../schema/matrix.js';
import { listCaveats } from './caveats.js';
import { listImportedCaveats } from './imported-caveats.js';
import { RowCache } from './row-cache.js';

const leewaySchema = z.array(z.enum(['hardware', 'tools']));

function measureOf({ measure, withinWall }: MeasureArgs): Measure {
  return {
    measure: measure ?? 'accepted',
    withinWallMs: withinWall ? parseValue(positiveDuration, withinWall, 'withinWall') : null,
  };
}

/** Every number comes from the ledger alone. */
export class Statistics {
  /** A view lives for one job, which so reads each revision once. */
  private readonly read = new WeakMap<ExperimentView, Map<number, Promise<Results>>>();
  private readonly rows = new RowCache();

  constructor(private readonly ledger: Ledger) {}

  results(experiment: ExperimentView, asked?: number | null): Promise<Results> {
    const revision = revisionOf(experiment, asked);
    const known = this.read.get(experiment) ?? new Map<number, Promise<Results>>();
    const results = known.get(revision) ?? this.load(experiment, revision);
    this.read.set(experiment, known.set(revision, results));
    return results;
  }

  async matrix(experiment: ExperimentView, query: MatrixArgs): Promise<Matrix> {
    const results = await this.results(experiment, query.revision);
    const where = parseWhere(query.where);
    return buildMatrix(results, results.rows, { ...query, ...measureOf(query), where });
  }

  async ties(experiment: ExperimentView, query: TiesArgs): Promise<Tie[] | null> {
    const contrasts = parseValue(z.number().min(0).nullish(), query.contrasts, 'contrasts');
    const results = await this.results(experiment, query.revision);
    return findTies(results, applyMeasure(results.rows, measureOf(query)), contrasts ?? Infinity);
  }

  /** `other` is where the baseline comes from, which may be the experiment itself. */
  async compare(experiment: ExperimentView, other: ExperimentView, query: CompareArgs): Promise<Comparison> {
    const { baselineRevision, revision } = query;
    const baseline = {
      ...(await this.results(other, baselineRevision ?? (other === experiment ? revision : null))),
      filter: parseFilter(query.baseline, 'baseline'),
    };
    const candidate = {
      ...(await this.results(experiment, revision)),
      filter: parseFilter(query.candidate, 'candidate'),
    };
    const problem =
      baseline.rows === candidate.rows
        ? comparisonProblem(candidate.spec, baseline.filter, candidate.filter)
        : crossComparisonProblem(baseline, candidate);
    if (problem) throw InputError.of('compare', problem);
    return compare(baseline, candidate, {
      ...measureOf(query),
      mayDiffer: parseValue(leewaySchema, query.mayDiffer ?? [], 'mayDiffer'),
    });
  }

  async decisions(experiment: ExperimentView, asked?: number | null): Promise<StatedDecision[]> {
    const { spec, importedFrom, registeredRevision } = experiment;
    const amended = revisionOf(experiment, asked) > registeredRevision;
    if (spec.decisions.length === 0) return [];
    // A run whose trials this one reuses was no second chance: the looks allow for it.
    const shared = spec.reuse ? await listSharedArms(this.ledger, experiment) : [];
    const earlierResults = await Promise.all(
      (await findEarlierRuns(this.ledger, experiment))
        .filter((run) => !shared.some(({ experimentId }) => experimentId === run.id))
        .map((run) => this.load({ ...run, readOnly: experiment.readOnly }, run.revision)),
    );
    const { looks = [] } = await this.results(experiment, asked);
    const firstLooks = await Promise.all(looks.map(async ({ first }) => first && this.judgeFirstLook(first)));
    const decisions = decideAll(await this.results(experiment, asked), earlierResults);
    const original = amended ? decideAll(await this.results(experiment, registeredRevision)) : decisions;
    const intact = (await listHoldoutsOf(this.ledger, experiment.spec))
      .filter(({ demotion }) => !demotion)
      .map(({ name }) => name);
    const sealed = spec.tasks.filter(({ sealedIn }) => intact.includes(sealedIn ?? '')).length;
    return decisions.map((decision, index) => ({
      ...decision,
      summary: summarise(decision),
      intervals: listIntervals(decision),
      registered: importedFrom === null && !looks[index]?.wasSeen,
      firstLook: firstLooks[index] ?? null,
      amended,
      originalOutcome: (original[index] ?? decision).outcome,
      ranOn: sealed === 0 ? 'DEVELOPMENT' : sealed === spec.tasks.length ? 'SEALED' : 'MIXED',
    }));
  }

  async best(experiment: ExperimentView, asked?: number | null): Promise<StatedBest | null> {
    if (findBestMargin(experiment.spec) === null) return null;
    const best = findBest(await this.results(experiment, asked));
    const first = Math.min(revisionOf(experiment, asked), experiment.registeredRevision);
    return best && { ...best, originalArm: findBest(await this.results(experiment, first))?.arm ?? null };
  }

  private async judgeFirstLook({
    experimentId,
    rule,
  }: NonNullable<Look['first']>): Promise<StatedDecision['firstLook']> {
    const experiment = { ...(await getExperiment(this.ledger, experimentId)), readOnly: true };
    const decision = decideAll(await this.load(experiment, experiment.revision)).find(
      ({ name }) => name === rule,
    );
    return decision ? { experimentId, outcome: decision.outcome } : null;
  }

  private async load(experiment: ExperimentView, revision: number): Promise<Results> {
    const { ledger } = this;
    // The looks first: they are known before the scores that rest on them.
    const looks = await readLooks(ledger, experiment);
    const [rows, preflight, holdouts, earlier] = await Promise.all([
      this.rows.read(ledger, experiment.id, revision),
      listPreflight(ledger, experiment),
      listHoldoutsOf(this.ledger, experiment.spec),
      findEarlierRuns(this.ledger, experiment),
    ]);
    const packets = await readPackets(ledger, experiment, revision);
    const verdicts = combineVerdictsByAttempt(packets);
    const caveats = listCaveats(experiment, revision, {
      preflight,
      holdouts,
      earlier: earlier.map(({ id }) => id),
      reused: experiment.spec.reuse ? await summariseReuse(ledger, experiment.id, revision) : [],
    });
    const spec = specAt(experiment, revision);
    const { cancelledArms } = experiment;
    return {
      spec,
      cancelledArms,
      looks,
      stopping: experiment.importedFrom === null ? findStopping({ spec, rows, cancelledArms, looks }) : null,
      rows:
        packets.length > 0
          ? rows.map((row) => ({ ...row, review: verdicts.get(row.attemptId ?? null) }))
          : rows,
      packets,
      caveats: experiment.importedFrom === null ? caveats : [...caveats, ...listImportedCaveats(rows)],
      cancelled: experiment.state === 'CANCELLED',
    };
  }
}
