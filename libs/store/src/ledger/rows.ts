import { group } from 'd3-array';
import { z } from 'zod';
import { getOrCreate } from '#libs/core/collections';
import { type TrialDetails, trialDetailsSchema } from '#libs/reports/import';
import {
  checkResultSchema,
  COMPARED_FACTS,
  type ComparedFacts,
  settleCredit,
  testCountSchema,
  testCreditSchema,
  traitsSchema,
  TRIAL_STATUSES,
} from '#libs/core/protocol';
import { type Counts, countByStatus, type TrialRow } from '#libs/analysis/stats';
import { batched } from './batched.js';
import type { Db } from './database.js';
import type { ExperimentRecord } from './experiments.js';
import { Prisma } from './generated/client.js';

/** An imported trial may bring warnings of its own. */
export type StoredRow = TrialRow & Pick<TrialDetails, 'warnings'>;

const scoresOf = batched(
  (db, ids) => db.scoreCount.findMany({ where: { experimentId: { in: ids } } }),
  ({ experimentId }) => experimentId,
);

export async function countTrials(
  db: Db,
  { id, planned }: ExperimentRecord,
  revision: number,
): Promise<Counts> {
  const rows = (await scoresOf(db, id)).filter((row) => row.revision === revision);
  return { ...countByStatus(rows), planned };
}

type Read = Omit<TrialRow, 'checks' | 'tests' | 'testCredit' | 'traits' | 'findings' | 'retried'> &
  Record<'checks' | 'tests' | 'testCredit' | 'traits' | 'details', string | null> & {
    ordinal: number;
    importedWallMs: number | null;
  };
const checksSchema = z.array(checkResultSchema);
const FACT_COLUMNS = Prisma.raw(COMPARED_FACTS.map((fact) => `e."${fact}"`).join());

type Found = TrialRow['findings'][number] & { trialId: string };

/** Most trials say the same as others. Sharing one value saves memory, and makes every pass over the rows faster. */
function compacted(read: Read[], found: Found[], retried: Set<string>): StoredRow[] {
  const texts = new Map<unknown, unknown>();
  const objects = new Map<string, unknown>();
  const shared = <Text>(text: Text): Text => getOrCreate(texts, text, () => text) as Text;
  const parsed = <Value>(json: string | null, schema: z.ZodType<Value>): Value | null =>
    json === null ? null : (getOrCreate(objects, json, () => schema.parse(JSON.parse(json))) as Value);
  const findingsOf = group(found, ({ trialId }) => trialId);
  const none: Found[] = [];
  return read.map((row) => {
    const findings =
      (row.attemptId && findingsOf.get(row.id)?.map(({ code, severity }) => ({ code, severity }))) || none;
    const trial = {
      id: row.id,
      attemptId: row.attemptId,
      model: shared(row.model),
      agent: shared(row.agent),
      variant: shared(row.variant),
      task: shared(row.task),
      repetition: row.repetition,
      plannedNode: shared(row.plannedNode),
      node: shared(row.node),
      hardware: shared(row.hardware),
      // The very literals that the statistics compare it with.
      status: TRIAL_STATUSES.find((status) => status === row.status) ?? 'PENDING',
      ending: shared(row.ending),
      grade: shared(row.grade),
      checks: parsed(row.checks, checksSchema),
      tests: parsed(row.tests, testCountSchema),
      testCredit: settleCredit(parsed(row.testCredit, testCreditSchema), findings),
      traits: parsed(row.traits, traitsSchema),
      findings,
      falseCompletion: row.grade
        ? findings.some(({ code }) => code === 'FALSE_COMPLETION')
        : row.falseCompletion,
      scripted: row.scripted,
      sharedEngine: row.sharedEngine,
      rerun: row.rerun,
      reusedFrom: row.reusedFrom,
      stopped: row.stopped,
      retried: row.attemptId !== null && retried.has(row.id),
    } satisfies Omit<TrialRow, keyof ComparedFacts> as TrialRow;
    for (const fact of COMPARED_FACTS) trial[fact] = row[fact] as never;
    trial.energyScope = shared(row.energyScope);
    trial.wallMs ??= row.importedWallMs;
    return row.details === null ? trial : { ...trial, ...parsed(row.details, trialDetailsSchema) };
  });
}

/**
 * Every trial of an experiment in one revision, or the scored among some, with what statistics need of its scored
 * attempt. In running order.
 */
export async function readTrialRows(
  db: Db,
  experimentId: string,
  revision: number,
  scoredAmong?: string[],
): Promise<StoredRow[]> {
  const only = scoredAmong ? Prisma.sql`AND s."trialId" = ANY(${scoredAmong})` : Prisma.empty;
  const read: Read[] = await db.$queryRaw`
    SELECT t.id, t.ordinal, s."attemptId", t.model, t.agent, t.variant, t.task, t.repetition, t.node AS "plannedNode",
      COALESCE(a.node, t.node) AS node, a.hardware, s.status::text,
      e.ending::text, g.grade::text, g.checks::text, g.tests::text, g."testCredit"::text, n.traits::text,
      ${FACT_COLUMNS}, i."wallMs" AS "importedWallMs", i."falseCompletion", i.details::text,
      COALESCE(e."engineKind" = 'scripted', false) AS scripted,
      COALESCE(e."sharedEngine", false) AS "sharedEngine",
      COALESCE(a."trialId" <> t.id AND split_part(a."trialId", '/', 1) NOT IN (
        SELECT details->>'rerunId' FROM "Amendment" WHERE "experimentId" = ${experimentId} AND kind = 'FINISH'), false) AS rerun,
      original."trialId" AS "reusedFrom", COALESCE(s.stopped, false) AS stopped
    FROM "Trial" t
    LEFT JOIN "Score" s ON s."trialId" = t.id AND s.revision = ${revision}
    LEFT JOIN "ImportedResult" i ON i."trialId" = t.id
    LEFT JOIN "Attempt" a ON a.id = s."attemptId"
    LEFT JOIN "Attempt" original ON original.id = a."copyOf"
    LEFT JOIN "AttemptEnd" e ON e."attemptId" = a.id
    LEFT JOIN "Grading" g ON g."attemptId" = a.id AND g.revision = s."gradedIn"
    LEFT JOIN "Analysis" n ON n."attemptId" = a.id AND n.revision = s."auditedIn"
    WHERE t."experimentId" = ${experimentId} ${only}`;

  // As subqueries these would run once for each trial. They come second, so they cover every score that was read.
  const scores = Prisma.sql`s."experimentId" = ${experimentId} AND s.revision = ${revision} ${only}`;
  const found: Found[] = await db.$queryRaw`
    SELECT s."trialId", f.code, f.severity::text
    FROM "Score" s JOIN "Finding" f ON f."attemptId" = s."attemptId" AND f.revision = s."auditedIn"
    WHERE ${scores} ORDER BY f.code`;
  const retried: { trialId: string }[] = await db.$queryRaw`
    SELECT s."trialId" FROM "Score" s
    JOIN "Attempt" own ON own.id = s."attemptId" JOIN "Attempt" a ON a.id = COALESCE(own."copyOf", own.id)
    JOIN "Attempt" other ON other."trialId" = a."trialId" AND other.id <> a.id AND other."copyOf" IS NULL
    JOIN "AttemptStart" begun ON begun."attemptId" = other.id
    WHERE ${scores}`;
  read.sort((a, b) => a.ordinal - b.ordinal);
  return compacted(read, found, new Set(retried.map(({ trialId }) => trialId)));
}
