// The rows of a revision, from rows that were read before. The ledger only grows, so a row changes in two ways only:
// it gains its score, or another attempt of its trial comes to light.

import type { Db } from '../database.js';
import { Prisma } from '../generated/client.js';
import { readTrialRows, type StoredRow } from '../rows.js';
import { identifyBuild } from './build.js';
import { packRows, unpackRows } from './packing.js';

/** Scores do not always commit in the order of their times. */
const SCORES_OUT_OF_ORDER = 100;

export interface KnownRows {
  /** They are shared, and must not be changed. */
  rows: StoredRow[];
  /** How many of them have one. */
  scores: number;
}

function withScoreCount(rows: StoredRow[]): KnownRows {
  return { rows, scores: rows.reduce((count, { status }) => count + Number(status !== 'PENDING'), 0) };
}

/**
 * The scores whose trial has another attempt, which is superseded. An attempt that is first heard of after its trial's
 * score is always superseded. The farm has few of these, so each step starts from the one before.
 */
export const SCORES_WITH_SUPERSEDED = Prisma.sql`
  SELECT s.* FROM "Supersession" late,
  LATERAL (SELECT other.* FROM "Attempt" other JOIN "AttemptStart" ON "attemptId" = other.id
    WHERE other.id = late."attemptId" AND other."copyOf" IS NULL OFFSET 0) other,
  LATERAL (SELECT id FROM "Attempt" WHERE "trialId" = other."trialId" AND id <> other.id OFFSET 0) a,
  LATERAL (SELECT id FROM "Attempt" WHERE id = a.id AND "copyOf" IS NULL
    UNION ALL SELECT id FROM "Attempt" WHERE "copyOf" = a.id OFFSET 0) own,
  LATERAL (SELECT "trialId", "experimentId", revision FROM "Score" WHERE "attemptId" = own.id OFFSET 0) s`;

interface News {
  scores: number;
  /** The trials of the newest scores: a few more than have come since. */
  newestIds: string[];
  retriedIds: string[];
}

/** In one statement, and so of one moment. */
async function readNews(db: Db, experimentId: string, revision: number, known: number): Promise<News> {
  const isOwn = Prisma.sql`"experimentId" = ${experimentId} AND revision = ${revision}`;
  const [news]: [News] = await db.$queryRaw`
    SELECT scores,
      ARRAY(SELECT "trialId" FROM "Score" WHERE ${isOwn} AND scores > ${known}
        ORDER BY "createdAt" DESC LIMIT GREATEST(scores - ${known} + ${SCORES_OUT_OF_ORDER}, 0)) AS "newestIds",
      ARRAY(SELECT "trialId" FROM (${SCORES_WITH_SUPERSEDED}) s WHERE ${isOwn}) AS "retriedIds"
    FROM (SELECT COALESCE(sum(trials), 0)::int AS scores FROM "ScoreCount" WHERE ${isOwn}) counted`;
  return news;
}

/** Null if the newest scores are not all that the rows lack. */
async function catchUp(
  db: Db,
  experimentId: string,
  revision: number,
  known: KnownRows,
): Promise<KnownRows | null> {
  const { scores, newestIds, retriedIds } = await readNews(db, experimentId, revision, known.scores);
  let { rows } = known;
  if (scores !== known.scores) {
    const newest = await readTrialRows(db, experimentId, revision, newestIds);
    const byId = new Map(newest.map((row) => [row.id, row]));
    rows = rows.map((row) => (row.status === 'PENDING' && byId.get(row.id)) || row);
    if (withScoreCount(rows).scores !== scores) return null;
  }
  const retried = new Set(retriedIds);
  const isLate = (row: StoredRow): boolean => !row.retried && retried.has(row.id);
  if (retried.size > 0 && rows.some(isLate))
    rows = rows.map((row) => (isLate(row) ? { ...row, retried: true } : row));
  return { rows, scores };
}

async function readPacked(db: Db, experimentId: string, revision: number): Promise<KnownRows | null> {
  const [packed]: { scores: number; content: string }[] = await db.$queryRaw`
    SELECT scores, content FROM "PackedRows"
    WHERE "experimentId" = ${experimentId} AND revision = ${revision} AND build = ${identifyBuild()}`;
  return packed ? { rows: unpackRows(packed.content), scores: packed.scores } : null;
}

async function updateRows(
  db: Db,
  experimentId: string,
  revision: number,
  known: KnownRows | null,
): Promise<KnownRows> {
  const current = known && (await catchUp(db, experimentId, revision, known));
  return current ?? withScoreCount(await readTrialRows(db, experimentId, revision));
}

/** The same rows as `readTrialRows` gives. It reads only what `known`, or else the packed rows, lack. */
export async function readCurrentRows(
  db: Db,
  experimentId: string,
  revision: number,
  known?: KnownRows,
): Promise<KnownRows> {
  return updateRows(db, experimentId, revision, known ?? (await readPacked(db, experimentId, revision)));
}

/** Packs the rows of these revisions, and drops those of the experiment's others. */
export async function storePackedRows(db: Db, experimentId: string, revisions: number[]): Promise<void> {
  const build = identifyBuild();
  for (const revision of new Set(revisions)) {
    const packed = await readPacked(db, experimentId, revision);
    const { rows, scores } = await updateRows(db, experimentId, revision, packed);
    if (rows === packed?.rows) continue;
    await db.$executeRaw`
      INSERT INTO "PackedRows" ("experimentId", revision, build, scores, content)
      VALUES (${experimentId}, ${revision}, ${build}, ${scores}, ${packRows(rows)})
      ON CONFLICT ("experimentId", revision)
      DO UPDATE SET build = excluded.build, scores = excluded.scores, content = excluded.content`;
  }
  await db.packedRows.deleteMany({ where: { experimentId, revision: { notIn: revisions } } });
}
