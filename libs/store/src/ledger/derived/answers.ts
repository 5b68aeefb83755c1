import { hashOf } from '#libs/core/spec';
import { type Db, FIRST_REVISION } from '../database.js';
import type { ExperimentRecord } from '../experiments.js';
import { Prisma } from '../generated/client.js';
import { identifyBuild } from './build.js';
import { SCORES_WITH_SUPERSEDED } from './current-rows.js';

/** The tables of a smaller experiment are read in a few hundredths of a second, so nothing is kept for it. */
export const LARGE_FROM_TRIALS = 1000;
const SCORES_BETWEEN_PACKINGS = 500;

/** With the scores, these tables hold all that can change of an experiment. They only grow, so a count tells a change. */
const COUNTED = ['ExperimentEvent', 'CancelledArm', 'Preflight', 'Amendment', 'AmendmentEnd', 'ReviewRun'];
const COUNTS = Prisma.raw(
  COUNTED.map((table) => `(SELECT count(*) FROM "${table}" WHERE "experimentId" = x.id)`).join(),
);

/**
 * It changes whenever a statistic of the experiment may. Those rest also on earlier runs, on reruns and, under `reuse`,
 * on any older experiment. Null while a review or a search for reusable trials goes on, whose steps it cannot tell.
 */
export async function readStamp(db: Db, experiment: ExperimentRecord): Promise<string | null> {
  const { name, sequence } = experiment;
  const reuses = Boolean(experiment.spec.reuse);
  const [{ isMoving, ...state }]: [{ isMoving: boolean }] = await db.$queryRaw`
    WITH sources AS (SELECT id FROM "Experiment" WHERE sequence <= ${sequence} AND (name = ${name} OR ${reuses})),
    related AS (SELECT id FROM sources UNION SELECT id FROM "Experiment" WHERE "rerunOf" IN (SELECT id FROM sources))
    SELECT
      md5(string_agg(concat_ws(' ', x.id, o."experimentId", ${COUNTS},
        (SELECT sum(trials) FROM "ScoreCount" WHERE "experimentId" = x.id)), ',' ORDER BY x.id)) AS counts,
      (SELECT count(*)::int FROM (${SCORES_WITH_SUPERSEDED}) s WHERE "experimentId" IN (SELECT id FROM related)) AS retried,
      (SELECT count(*)::int FROM "ReviewRun" run JOIN "Packet" p ON p."reviewId" = run.id JOIN "PacketContent" ON "packetId" = p.id
        WHERE run."experimentId" IN (SELECT id FROM related)) AS packets,
      (SELECT count(*)::int FROM "Demotion") AS demotions,
      (SELECT count(*)::int FROM "TaskInput" WHERE ${reuses}) AS inputs,
      bool_or(${reuses} AND o."experimentId" IS NOT NULL OR EXISTS (
        SELECT FROM "ReviewRun" run WHERE run."experimentId" = x.id
          AND NOT EXISTS (SELECT FROM "ReviewEvent" WHERE "reviewId" = run.id AND kind = 'ENDED'))) AS "isMoving"
    FROM related x LEFT JOIN "OpenExperiment" o ON o."experimentId" = x.id`;
  return isMoving ? null : hashOf(state);
}

export interface Answer {
  question: string;
  content: unknown;
}

/** Null unless it was worked out under this stamp. */
export async function findKeptAnswer(
  db: Db,
  key: Record<'experimentId' | 'question' | 'stamp', string>,
): Promise<Answer | null> {
  const kept = await db.keptAnswer.findFirst({ where: { ...key, build: identifyBuild() } });
  return kept && { question: kept.question, content: JSON.parse(kept.content) };
}

/** In place of the experiment's earlier ones. Call it in a transaction. `stamp` was read before all that they rest on. */
export async function storeAnswers(
  db: Db,
  { id: experimentId, revision }: ExperimentRecord,
  stamp: string,
  answers: Answer[],
): Promise<void> {
  const shared = { experimentId, revision, stamp, build: identifyBuild() };
  await db.keptAnswer.deleteMany({ where: { experimentId } });
  await db.keptAnswer.createMany({
    data: answers.map(({ question, content }) => ({ ...shared, question, content: JSON.stringify(content) })),
    skipDuplicates: true,
  });
}

/** The large experiments whose packed rows have fallen behind, or that have finished and lack answers. Newest first. */
export function listExperimentsToKeep(db: Db): Promise<{ id: string; state: string }[]> {
  const isKept = Prisma.sql`"experimentId" = x.id AND revision = newest AND build = ${identifyBuild()}`;
  return db.$queryRaw`
    SELECT x.id, concat_ws(' ', newest, scored, is_open) AS state FROM "Experiment" x,
    LATERAL (SELECT COALESCE(max(revision), ${FIRST_REVISION}) AS newest FROM "AmendmentEnd" WHERE "experimentId" = x.id) revised,
    LATERAL (
      SELECT COALESCE(sum(trials), 0) AS scored, EXISTS (SELECT FROM "OpenExperiment" WHERE "experimentId" = x.id) AS is_open
      FROM "ScoreCount" WHERE "experimentId" = x.id AND revision = newest) counted
    WHERE planned >= ${LARGE_FROM_TRIALS} AND (
      NOT EXISTS (SELECT FROM "PackedRows" WHERE ${isKept} AND scores > scored - ${SCORES_BETWEEN_PACKINGS})
      OR NOT is_open AND NOT EXISTS (SELECT FROM "KeptAnswer" WHERE ${isKept}))
    ORDER BY sequence DESC`;
}
