// Runs in each of the API's worker threads, with connections of its own.

import { constants, getPriority, setPriority } from 'node:os';
import { ReadableStream } from 'node:stream/web';
import { workerData } from 'piscina';
import type { GivenFilter, Leaderboard, TaskStats } from '#libs/analysis/leaderboard';
import { type ReviewSummary, summariseReviews, tallyReviews } from '#libs/analysis/review';
import {
  type Comparison,
  computeSavings,
  type Matrix,
  type Savings,
  type StatedBest,
  type StatedDecision,
} from '#libs/analysis/stats';
import type { ModelShape } from '#libs/core/protocol';
import { type FrozenSpec, InputError, type Problem, weightsOf } from '#libs/core/spec';
import { HeaderError, openHubFiles, ShapeCache } from '#libs/engines/memory';
import { HubError, type HubFiles, type HubOptions } from '#libs/engines/weights';
import { apiSettings, readSettings } from '#libs/host/settings';
import { buildImportedSpec, readResults } from '#libs/reports/import';
import { type Layout, listMatrixNotes } from '#libs/reports/report';
import { type ExportFormat } from '#libs/reports/words';
import type { Plan } from '#libs/scheduling/plan';
import { ArtifactStore, type TranscriptPart } from '#libs/store/artifacts';
import {
  amendExperiment,
  type AmendmentRecord,
  type AmendmentRequest,
  createExperiment,
  type ExperimentView,
  getExperiment,
  importExperiment,
  openLedger,
  type SourceQuery,
} from '#libs/store/ledger';
import type { CompareArgs, TiesArgs } from '../schema/comparison.js';
import type { ImportArgs } from '../schema/experiment.js';
import type { Failures, FailuresArgs } from '../schema/failures.js';
import type { MatrixArgs } from '../schema/matrix.js';
import type { TranscriptSearch } from '../schema/transcript.js';
import type { Verification, VerificationArgs } from '../schema/verification.js';
import { explainFailures } from './failures.js';
import { keepExperiment } from './keeping.js';
import { Leaderboards } from './leaderboards.js';
import { Planning, type PlanQuery } from './planning.js';
import { Reports } from './reports.js';
import { select, type Selection } from './selection.js';
import { Statistics } from './statistics.js';
import { type SearchQuery, searchTranscripts } from './transcript-search.js';
import { Transcripts, type TurnsQuery } from './transcripts.js';
import { verifyPage } from './verification.js';

// Only on Linux is a priority the thread's own. Elsewhere it would slow the whole API.
if (process.platform === 'linux' && (workerData as { isBackground: boolean }).isBackground)
  setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));

const settings = readSettings(apiSettings);
const ledger = openLedger(settings.TRIALFARM_DATABASE_URL);
const store = new ArtifactStore(settings);
const statistics = new Statistics(ledger);
const planning = new Planning(ledger, store);
const reports = new Reports(ledger, store, statistics);
const transcripts = new Transcripts(store);
const leaderboards = new Leaderboards(ledger);
const shapes = new ShapeCache();

type ViewKey = Pick<ExperimentView, 'id' | 'readOnly'>;
type Asked<Query> = ViewKey & { query: Query & { revision: number }; selection: Selection };
type Streamed<Options> = ViewKey & Options & { revision: number; sink: WritableStream };

async function view({ id, readOnly }: ViewKey): Promise<ExperimentView> {
  return { ...(await getExperiment(ledger, id)), readOnly };
}

/** A failure travels only as the job's outcome. Through the sink, bad input would arrive as a plain error. */
async function send(content: AsyncIterable<string | Buffer>, sink: WritableStream): Promise<void> {
  await ReadableStream.from(content).pipeTo(sink, { preventAbort: true });
}

/** For a list that may be huge. Texts cross to the API's thread at next to no cost, and `readInTurns` reads them there. */
function writeEach(items: object[]): string[] {
  return items.map((item) => JSON.stringify(item));
}

const JOBS = {
  async matrix(job: Asked<MatrixArgs>): Promise<Omit<Matrix, 'cells'> & Record<'notes' | 'cells', string[]>> {
    const { rows, columns, cells } = await statistics.matrix(await view(job), job.query);
    const { review, passAtK, passPowK, ...figures } = job.selection.cells ?? {};
    const selected = cells.map((cell) => ({
      ...select(cell, { ...figures, row: {}, ...((passAtK ?? passPowK) && { taskCounts: {} }) }),
      review: review && tallyReviews(cell.trials),
    }));
    const notes = job.selection.notes ? listMatrixNotes(cells) : [];
    return { rows, columns, notes, cells: writeEach(selected) };
  },
  async compare(job: Asked<CompareArgs>): Promise<Comparison> {
    const experiment = await view(job);
    const id = job.query.baselineExperiment || job.id;
    const other = id === job.id ? experiment : await view({ ...job, id });
    return select(await statistics.compare(experiment, other, job.query), job.selection);
  },
  async failures(job: Asked<FailuresArgs>): Promise<Failures> {
    const experiment = await view(job);
    const { rows } = await statistics.results(experiment, job.query.revision);
    return select(await explainFailures(ledger, experiment, rows, job.query, job.selection), job.selection);
  },
  decisions: async (job: Asked<object>): Promise<StatedDecision[]> =>
    select(await statistics.decisions(await view(job), job.query.revision), job.selection),
  best: async (job: Asked<object>): Promise<StatedBest | null> =>
    statistics.best(await view(job), job.query.revision),
  savings: async (job: Asked<object>): Promise<Savings> =>
    computeSavings((await statistics.results(await view(job), job.query.revision)).rows),
  async ties(job: Asked<TiesArgs>): Promise<string[] | null> {
    const ties = await statistics.ties(await view(job), job.query);
    return ties && writeEach(select(ties, job.selection));
  },
  review: async (job: Asked<object>): Promise<ReviewSummary | null> =>
    summariseReviews(await statistics.results(await view(job), job.query.revision)),
  leaderboard: (filter: GivenFilter): Promise<Leaderboard> => leaderboards.leaderboard(filter),
  leaderboardPage: (filter: GivenFilter): Promise<string> => leaderboards.page(filter),
  taskStats: (filter: GivenFilter): Promise<TaskStats> => leaderboards.taskStats(filter),
  verify: async (job: Asked<VerificationArgs>): Promise<Verification> =>
    verifyPage(ledger, store, await view(job), job.query),
  transcript: (query: TurnsQuery): Promise<TranscriptPart> => transcripts.page(query),
  searchTranscripts: (query: SearchQuery): Promise<TranscriptSearch> =>
    searchTranscripts(ledger, transcripts, query),
  report: async (job: Streamed<{ transcripts: boolean; layout: Layout }>): Promise<void> =>
    send(await reports.report(await view(job), job.revision, job.transcripts, job.layout), job.sink),
  export: async (job: Streamed<{ format: ExportFormat; layout: Layout }>): Promise<void> =>
    send(await reports.export(await view(job), job.revision, job.format, job.layout), job.sink),
  keep: (id: string): Promise<void> => keepExperiment(ledger, id, (name, job) => JOBS[name](job as never)),
  plan: (query: PlanQuery): Promise<Plan> => planning.plan(query),
  hubShape: ({ source, hub }: { source: HubFiles; hub: HubOptions }): Promise<ModelShape> =>
    shapes
      .read(weightsOf(source.files).hash, () => openHubFiles(source, hub))
      .catch((error: unknown) => {
        const isBadInput = error instanceof HeaderError || error instanceof HubError;
        throw isBadInput ? InputError.of(source.repository, error.message) : error;
      }),
  hashTaskInputs: (query: SourceQuery): Promise<void> => planning.hashTaskInputs(query),
  amend: ({ id, request }: { id: string; request: AmendmentRequest }): Promise<AmendmentRecord> =>
    amendExperiment(ledger, id, request),
  /** Like `import`, it gives the experiment's id. */
  submit: async ({ spec, requestId }: { spec: FrozenSpec; requestId: string | null }): Promise<string> =>
    (await createExperiment(ledger, spec, requestId)).id,
  async import({ file, content, map, spec }: ImportArgs): Promise<string> {
    const rows = readResults(content, file, map);
    return (await importExperiment(ledger, buildImportedSpec(rows, file, spec), rows, file)).id;
  },
};
export type Jobs = typeof JOBS;

/** An error's class does not cross to another thread, so bad input comes back as data. */
export default async function runJob({
  name,
  input,
}: {
  name: keyof Jobs;
  input: never;
}): Promise<JobOutcome> {
  try {
    return { result: await JOBS[name](input) };
  } catch (error) {
    if (error instanceof InputError) return { problems: error.problems };
    throw error;
  }
}

export type JobOutcome = { result: unknown } | { problems: Problem[] };
