import { Readable } from 'node:stream';
import { ArtifactStore } from '#libs/store/artifacts';
import {
  type ExperimentView,
  findTrialsById,
  type Ledger,
  listPreflight,
  listSpeedsOfExperiment,
  readEngineUse,
} from '#libs/store/ledger';
import { type AttemptResult, mapChecks, type TrialResult } from '#libs/core/protocol';
import {
  renderCsv,
  type Layout,
  renderJsonLines,
  renderMarkdown,
  MAX_REPORTED_ARMS,
  MAX_TRIAL_PAGES,
  readFailedTests,
  renderReport,
  type ReportData,
  streamCsv,
  streamJsonLines,
} from '#libs/reports/report';
import { type ExportFormat } from '#libs/reports/words';
import { armKey, InputError } from '#libs/core/spec';
import { readTrialPage } from '../experiments/trial-pages.js';
import { buildBundle } from './bundle.js';
import { readEvidence } from './evidence.js';
import { buildHarborJob, buildPredictions } from './foreign.js';
import { Statistics } from './statistics.js';

const TRIALS_AT_ONCE = 500;

function requireFewArms({ id, rows }: ReportData): void {
  const arms = new Set(rows.map(armKey)).size;
  if (arms > MAX_REPORTED_ARMS)
    throw InputError.of(
      id,
      `has ${arms} arms, and a report can show ${MAX_REPORTED_ARMS}; export it as CSV instead`,
    );
}

/** A failure's message gives a task away, as a transcript does. */
function withoutMessages(attempt: AttemptResult): AttemptResult {
  return mapChecks(attempt, ({ tests, ...check }) => ({
    ...check,
    tests: tests && { ...tests, failures: tests.failures.map((failure) => ({ ...failure, message: null })) },
  }));
}

export class Reports {
  constructor(
    private readonly ledger: Ledger,
    private readonly store: ArtifactStore,
    private readonly statistics: Statistics,
  ) {}

  async report(
    experiment: ExperimentView,
    revision: number,
    withEvidence: boolean,
    layout: Layout,
  ): Promise<AsyncIterable<string>> {
    const data = await this.loadReportData(experiment, revision);
    requireFewArms(data);
    const trials: TrialResult[] = [];
    // An imported trial has nothing to show on a page of its own.
    for await (const trial of experiment.importedFrom === null
      ? this.trialsOf(experiment, data.revision)
      : [])
      if (
        trials.push(withEvidence ? trial : { ...trial, attempts: trial.attempts.map(withoutMessages) }) ===
        MAX_TRIAL_PAGES
      )
        break;
    const speeds = await listSpeedsOfExperiment(this.ledger, experiment);
    const engineUse = await readEngineUse(this.ledger, experiment.id);
    return renderReport({ ...data, layout, speeds, engineUse }, trials, async (attempt) =>
      withEvidence ? readEvidence(this.store, attempt) : 'This report was made without transcripts.',
    );
  }

  async export(
    experiment: ExperimentView,
    revision: number,
    format: ExportFormat,
    layout: Layout,
  ): Promise<Readable> {
    if (format === 'swe-bench')
      return buildPredictions(experiment, this.trialsOf(experiment, revision), this.store);
    const data = await this.loadReportData(experiment, revision);
    if (format === 'harbor')
      return buildHarborJob(data, this.trialsOf(experiment, data.revision), this.store);
    if (format === 'markdown' || format === 'bundle') requireFewArms(data);
    if (format === 'markdown') return Readable.from([renderMarkdown({ ...data, layout })]);
    const render = format === 'jsonl' ? renderJsonLines : renderCsv;
    const read = (ids: string[]): Promise<TrialResult[]> =>
      findTrialsById(this.ledger, experiment, ids, data.revision);
    const failed = await readFailedTests(data, render, read);
    if (format !== 'bundle')
      return Readable.from((format === 'jsonl' ? streamJsonLines : streamCsv)(data, failed));
    const preflight = await listPreflight(this.ledger, experiment);
    const trials = this.trialsOf(experiment, data.revision);
    return buildBundle({ experiment, data, csv: renderCsv(data, failed), preflight, trials }, this.store);
  }

  private async loadReportData(experiment: ExperimentView, revision: number): Promise<ReportData> {
    const decisions = await this.statistics.decisions(experiment, revision);
    const best = await this.statistics.best(experiment, revision);
    return {
      ...experiment,
      ...(await this.statistics.results(experiment, revision)),
      revision,
      decisions,
      best,
    };
  }

  private async *trialsOf(experiment: ExperimentView, revision: number): AsyncIterable<TrialResult> {
    for (let after: string | null = null, hasMore = true; hasMore;) {
      const { nodes, pageInfo } = await readTrialPage(this.ledger, experiment, {
        first: TRIALS_AT_ONCE,
        after,
        revision,
      });
      yield* nodes;
      [after, hasMore] = [pageInfo.endCursor, pageInfo.hasNextPage];
    }
  }
}
