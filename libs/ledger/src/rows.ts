import { entryOf } from '#libs/collections';
import { type Counts, countsOf, type TrialRow } from '#libs/stats';
import { batched } from './batched.js';
import type { Db } from './database.js';
import type { ExperimentRecord } from './experiments.js';
import { Prisma } from './generated/client.js';

const JSON_COLUMNS = ['checks', 'traits', 'findings'] as const;

const scoresOf = batched(
  async (db, ids) =>
    await db.score.groupBy({
      by: ['experimentId', 'revision', 'status'],
      where: { experimentId: { in: ids } },
      _count: true,
    }),
  ({ experimentId }) => experimentId,
);

export async function countTrials(
  db: Db,
  { id, planned }: ExperimentRecord,
  revision: number,
): Promise<Counts> {
  const rows = (await scoresOf(db, id)).filter((row) => row.revision === revision);
  return { ...countsOf(rows.map(({ status, _count }) => ({ status, trials: _count }))), planned };
}

/** The rows of a revision change only with these counts, since the ledger only grows. */
export interface RowStamp {
  scores: number;
  /** The farm's superseded attempts. One may come to light after its trial's score. */
  superseded: number;
}

export async function stampOfRows(db: Db, experimentId: string, revision: number): Promise<RowStamp> {
  const [stamp]: [RowStamp] = await db.$queryRaw`
    SELECT (SELECT count(*)::int FROM "Supersession") AS superseded, count(*)::int AS scores
    FROM "Score" WHERE "experimentId" = ${experimentId} AND revision = ${revision}`;
  return stamp;
}

/**
 * Every trial of an experiment in one revision, or the scored among some, with what statistics need of its scored
 * attempt. In running order.
 */
export async function trialRows(
  db: Db,
  experimentId: string,
  revision: number,
  scoredAmong?: string[],
): Promise<TrialRow[]> {
  const only = scoredAmong ? Prisma.sql`AND s."trialId" = ANY(${scoredAmong})` : Prisma.empty;
  const rows: Record<(typeof JSON_COLUMNS)[number], unknown>[] = await db.$queryRaw`
    SELECT t.id, s."attemptId", t.model, t.agent, t.variant, t.task, t.repetition, t.node AS "plannedNode",
      COALESCE(a.node, t.node) AS node, a.hardware, COALESCE(s.status::text, 'PENDING') AS status,
      e.ending::text, g.grade::text, g.checks::text, n.traits::text, f.findings::text,
      COALESCE(e."wallMs", i."wallMs") AS "wallMs", e."promptTokens", e."completionTokens",
      CASE WHEN g.grade IS NULL THEN i."falseCompletion" ELSE f.claimed END AS "falseCompletion",
      COALESCE(e."engineKind" = 'scripted', false) AS scripted,
      COALESCE(e."sharedEngine", false) AS "sharedEngine",
      COALESCE(a."trialId" <> t.id, false) AS rerun,
      EXISTS (
        SELECT 1 FROM "Attempt" other JOIN "AttemptStart" begun ON begun."attemptId" = other.id
        WHERE other."trialId" = a."trialId" AND other.id <> a.id
      ) AS retried
    FROM "Trial" t
    LEFT JOIN "Score" s ON s."trialId" = t.id AND s.revision = ${revision}
    LEFT JOIN "ImportedResult" i ON i."trialId" = t.id
    LEFT JOIN "Attempt" a ON a.id = s."attemptId"
    LEFT JOIN "AttemptEnd" e ON e."attemptId" = a.id
    LEFT JOIN "Grading" g ON g."attemptId" = a.id AND g.revision = s."gradedIn"
    LEFT JOIN "Analysis" n ON n."attemptId" = a.id AND n.revision = s."auditedIn"
    CROSS JOIN LATERAL (
      SELECT COALESCE(json_agg(json_build_object('code', code, 'severity', severity) ORDER BY code), '[]') AS findings,
        COALESCE(bool_or(code = 'FALSE_COMPLETION'), false) AS claimed
      FROM "Finding" WHERE "attemptId" = a.id AND revision = s."auditedIn"
    ) f
    WHERE t."experimentId" = ${experimentId} ${only}
    ORDER BY t.ordinal`;
  // Most trials say the same as others, and sharing one object saves both time and memory.
  const parsed = new Map<unknown, unknown>([[null, null]]);
  for (const row of rows)
    for (const column of JSON_COLUMNS)
      row[column] = entryOf(parsed, row[column], () => JSON.parse(row[column] as string));
  return rows as TrialRow[];
}
