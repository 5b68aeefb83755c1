import { NO_LEVEL } from '#libs/analysis/stats';
import type { TrialResult, TrialStatus } from '#libs/core/protocol';
import { type Arm, ARM_FACTORS } from '#libs/core/spec';
import type { Db } from './database.js';
import type { ExperimentRecord, ExperimentView } from './experiments.js';
import { Prisma } from './generated/client.js';
import { findTrialsById } from './results.js';
import { countTrials } from './rows.js';

const NAMED = ['model', 'agent', 'variant', 'task'] as const;
const PLACES = ['node', 'hardware'] as const;

/** Under a factor stand the names to keep. */
export interface TrialFilter extends Partial<Record<(typeof NAMED)[number], string[]>> {
  revision: number;
  status?: TrialStatus | null;
  /** The code of a finding of the attempt that gave the trial its status. */
  finding?: string;
  /** Keeps only these. */
  arms?: Arm[];
  /** Where that attempt ran, as a matrix has it. A trial with none stands under `NO_LEVEL`. */
  node?: string[];
  hardware?: string[];
}

function buildPlaceCondition(
  place: (typeof PLACES)[number],
  wanted: string[],
  ownScore: Prisma.Sql,
): Prisma.Sql {
  return Prisma.sql`COALESCE(
    (SELECT i.details ->> ${place} FROM "ImportedResult" i WHERE i."trialId" = t.id),
    (SELECT a.${Prisma.raw(place)} FROM "Score" s JOIN "Attempt" a ON a.id = s."attemptId" WHERE ${ownScore}),
    ${Prisma.raw(place === 'node' ? 't.node' : 'NULL')}, ${NO_LEVEL}) = ANY(${wanted})`;
}

function buildCondition(
  { id: experimentId, importedFrom }: ExperimentRecord,
  filter: TrialFilter,
): Prisma.Sql {
  const { revision, status, finding, arms } = filter;
  const ownScore = Prisma.sql`s."trialId" = t.id AND s."experimentId" = ${experimentId} AND s.revision = ${revision}`;
  const conditions = [
    Prisma.sql`t."experimentId" = ${experimentId}`,
    ...NAMED.map((name) => filter[name] && Prisma.sql`t.${Prisma.raw(name)} = ANY(${filter[name]})`),
    arms &&
      Prisma.sql`(t.model, t.agent, t.variant) IN (SELECT * FROM unnest(${Prisma.join(ARM_FACTORS.map((factor) => Prisma.sql`${arms.map((arm) => arm[factor])}::text[]`))}))`,
    ...PLACES.map((place) => filter[place] && buildPlaceCondition(place, filter[place], ownScore)),
    status === 'PENDING' || status === 'RUNNING'
      ? Prisma.sql`EXISTS (SELECT FROM "OpenTrial" o
          WHERE o."trialId" = t.id AND (o."startedAt" IS NULL) = ${status === 'PENDING'})`
      : status &&
        Prisma.sql`EXISTS (SELECT FROM "Score" s WHERE ${ownScore} AND s.status = ${status}::"FinalStatus")`,
    finding &&
      (importedFrom === null
        ? Prisma.sql`EXISTS (
          SELECT FROM "Score" s JOIN "Finding" f ON f."attemptId" = s."attemptId" AND f.revision = s."auditedIn"
          WHERE ${ownScore} AND f.code = ${finding})`
        : Prisma.sql`EXISTS (
          SELECT FROM "ImportedResult" i
          WHERE i."trialId" = t.id AND i.details -> 'findings' @> ${JSON.stringify([{ code: finding }])}::jsonb)`),
  ];
  return Prisma.join(
    conditions.flatMap((condition) => condition || []),
    ' AND ',
  );
}

export async function countMatchingTrials(
  db: Db,
  experiment: ExperimentRecord,
  filter: TrialFilter,
): Promise<number> {
  const { revision, status } = filter;
  const isNarrowed = [...NAMED, ...PLACES, 'arms' as const, 'finding' as const].some((name) => filter[name]);
  if (!isNarrowed && status !== 'PENDING' && status !== 'RUNNING') {
    const counts = await countTrials(db, experiment, revision);
    return counts[status ? (status.toLowerCase() as Lowercase<typeof status>) : 'planned'];
  }
  const [{ trials }]: [{ trials: number }] = await db.$queryRaw`
    SELECT count(*)::int AS trials FROM "Trial" t WHERE ${buildCondition(experiment, filter)}`;
  return trials;
}

/** In running order. Null if `after` names no trial of the experiment. */
export async function listTrials(
  db: Db,
  experiment: ExperimentView,
  { after, take, ...filter }: TrialFilter & { take: number; after: string | null },
): Promise<TrialResult[] | null> {
  const cursor =
    after === null
      ? { ordinal: -1 }
      : await db.trial.findFirst({ where: { id: after, experimentId: experiment.id } });
  if (cursor === null) return null;
  const rows: { id: string }[] = await db.$queryRaw`
    SELECT t.id FROM "Trial" t WHERE ${buildCondition(experiment, filter)} AND t.ordinal > ${cursor.ordinal}
    ORDER BY t.ordinal LIMIT ${take}`;
  const ids = rows.map(({ id }) => id);
  return findTrialsById(db, experiment, ids, filter.revision);
}
