import type { ArtifactRef, CheckResult, Ending, Finding, Grade, TrialStatus } from '#libs/protocol';
import { type Counts, countsOf, type TrialGroup } from '#libs/stats';
import type { Db } from './database.js';
import type { ExperimentRecord } from './experiments.js';
import type { Prisma } from './generated/client.js';

export interface TrialResult {
  id: string;
  experimentId: string;
  model: string;
  agent: string;
  variant: string;
  task: string;
  repetition: number;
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
    SELECT t.model, t.agent, t.variant, t.task, a.node, a.hardware,
      COALESCE(e."engineKind" = 'scripted', false) AS scripted,
      COALESCE(s.status::text, 'PENDING') AS status, count(*)::int AS trials
    FROM "Trial" t
    LEFT JOIN "Score" s ON s."trialId" = t.id AND s.revision = ${revision}
    LEFT JOIN "Attempt" a ON a.id = s."attemptId"
    LEFT JOIN "AttemptEnd" e ON e."attemptId" = a.id
    WHERE t."experimentId" = ${experimentId}
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8`;
}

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
          end: true,
          gradings: { where: { revision } },
          findings: { where: { revision }, orderBy: { code: 'asc' } },
          artifacts: { where: { revision: { in: [0, revision] } }, orderBy: { name: 'asc' } },
        },
      },
    },
  });
  return trials.map(({ open, scores: [score], attempts, ...trial }) => ({
    ...trial,
    status: score?.status ?? (open?.started ? 'RUNNING' : 'PENDING'),
    statusReason: score?.reason ?? null,
    attempts: attempts.map(
      ({ id, node, hardware, createdAt, start, end, gradings: [grading], findings, artifacts }) => ({
        id,
        node,
        hardware,
        scored: score?.attemptId === id,
        superseded: false,
        scripted: end && end.engineKind === 'scripted',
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
  if (status === 'PENDING' || status === 'RUNNING') return { open: { started: status === 'RUNNING' } };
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
