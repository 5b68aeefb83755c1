import type {
  ArtifactRef,
  CheckResult,
  Ending,
  Finding,
  Grade,
  TelemetrySummary,
  TrialStatus,
} from '#libs/protocol';
import { modelOn } from '#libs/spec';
import { type Counts, countsOf, type TrialGroup } from '#libs/stats';
import type { Db } from './database.js';
import { type ExperimentRecord, getExperiment } from './experiments.js';
import type { Prisma } from './generated/client.js';

export interface TrialResult {
  id: string;
  experimentId: string;
  model: string;
  agent: string;
  variant: string;
  task: string;
  repetition: number;
  node: string | null;
  status: TrialStatus;
  statusReason: string | null;
  attempts: AttemptResult[];
}

export interface AttemptResult {
  id: string;
  node: string;
  hardware: string;
  scored: boolean;
  superseded: boolean;
  scripted: boolean | null;
  engine: string;
  modelId: string;
  engineBuild: string | null;
  context: number | null;
  telemetry: TelemetrySummary | null;
  startedAt: Date;
  endedAt: Date | null;
  ending: Ending | null;
  cause: string | null;
  exitCode: number | null;
  wallMs: number | null;
  turns: number | null;
  promptTokens: number | null;
  completionTokens: number | null;
  grade: Grade | null;
  checks: CheckResult[];
  ignoredFiles: string[];
  findings: Finding[];
  artifacts: ArtifactRef[];
}

export async function countTrials(
  db: Db,
  { id, planned }: ExperimentRecord,
  revision: number,
): Promise<Counts> {
  const rows = await db.score.groupBy({
    by: ['status'],
    where: { experimentId: id, revision },
    _count: true,
  });
  return { ...countsOf(rows.map(({ status, _count }) => ({ status, trials: _count }))), planned };
}

export function countOpenTrials(db: Db): Promise<number> {
  return db.openTrial.count();
}

export function groupTrials(db: Db, experimentId: string, revision: number): Promise<TrialGroup[]> {
  return db.$queryRaw`
    SELECT t.model, t.agent, t.variant, t.task, COALESCE(a.node, t.node) AS node, a.hardware,
      COALESCE(e."engineKind" = 'scripted', false) AS scripted,
      COALESCE(e."sharedEngine", false) AS "sharedEngine",
      COALESCE(s.status::text, 'PENDING') AS status, count(*)::int AS trials
    FROM "Trial" t
    LEFT JOIN "Score" s ON s."trialId" = t.id AND s.revision = ${revision}
    LEFT JOIN "Attempt" a ON a.id = s."attemptId"
    LEFT JOIN "AttemptEnd" e ON e."attemptId" = a.id
    WHERE t."experimentId" = ${experimentId}
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9`;
}

/** `where` keeps to one experiment. */
async function findTrials(
  db: Db,
  where: Prisma.TrialWhereInput,
  take: number,
  revision: number,
): Promise<TrialResult[]> {
  const trials = await db.trial.findMany({
    where,
    take,
    orderBy: { ordinal: 'asc' },
    include: {
      open: true,
      scores: { where: { revision } },
      attempts: {
        // An attempt that was withdrawn before it began is only an id.
        where: { OR: [{ start: { isNot: null } }, { end: { isNot: null } }] },
        orderBy: { number: 'asc' },
        include: {
          start: true,
          supersession: true,
          end: true,
          gradings: { where: { revision } },
          findings: { where: { revision }, orderBy: { code: 'asc' } },
          artifacts: { where: { revision: { in: [0, revision] } }, orderBy: { name: 'asc' } },
        },
      },
    },
  });
  if (!trials[0]) return [];
  const { spec } = await getExperiment(db, trials[0].experimentId);
  return trials.map(({ open, scores: [score], attempts, ...trial }) => ({
    ...trial,
    status: score?.status ?? (open?.startedAt ? 'RUNNING' : 'PENDING'),
    statusReason: score?.reason ?? null,
    attempts: attempts.map(
      ({
        id,
        node,
        hardware,
        createdAt,
        start,
        end,
        supersession,
        gradings: [grading],
        findings,
        artifacts,
      }) => ({
        id,
        node,
        hardware,
        scored: score?.attemptId === id,
        superseded: supersession !== null,
        scripted: end && end.engineKind === 'scripted',
        engine: modelOn(spec, trial.model, node).engine,
        modelId: modelOn(spec, trial.model, node).id,
        engineBuild: end?.engineBuild ?? null,
        context: end?.context ?? null,
        telemetry: (end?.telemetry ?? null) as TelemetrySummary | null,
        startedAt: end?.startedAt ?? start?.createdAt ?? createdAt,
        endedAt: end?.endedAt ?? null,
        ending: end?.ending ?? null,
        cause: end?.cause ?? null,
        exitCode: end?.exitCode ?? null,
        wallMs: end?.wallMs ?? null,
        turns: end?.turns ?? null,
        promptTokens: end?.promptTokens ?? null,
        completionTokens: end?.completionTokens ?? null,
        grade: grading?.grade ?? null,
        checks: (grading?.checks ?? []) as unknown as CheckResult[],
        ignoredFiles: grading?.ignoredFiles ?? [],
        findings,
        artifacts,
      }),
    ),
  }));
}

export async function findTrial(db: Db, id: string, revision: number): Promise<TrialResult | null> {
  return (await findTrials(db, { id }, 1, revision))[0] ?? null;
}

export interface TrialQuery {
  experimentId: string;
  revision: number;
  take: number;
  after: string | null;
  status: TrialStatus | null;
}

function withStatus({ status, revision }: TrialQuery): Prisma.TrialWhereInput {
  if (status === 'PENDING') return { open: { startedAt: null } };
  if (status === 'RUNNING') return { open: { startedAt: { not: null } } };
  return status ? { scores: { some: { revision, status } } } : {};
}

/** In running order. Null if `after` names no trial of the experiment. */
export async function listTrials(db: Db, query: TrialQuery): Promise<TrialResult[] | null> {
  const { experimentId, after, take, revision } = query;
  const cursor =
    after === null ? undefined : await db.trial.findFirst({ where: { id: after, experimentId } });
  if (cursor === null) return null;
  return findTrials(
    db,
    { experimentId, ordinal: { gt: cursor?.ordinal }, ...withStatus(query) },
    take,
    revision,
  );
}
