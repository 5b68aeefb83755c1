import type { ModelRef, TrialRef } from '#libs/core/protocol';
import type { TrialVerdict } from '#libs/scheduling/steps';
import { type Db, FIRST_REVISION, insertMany, type Ledger, toStorable, withQueue } from './database.js';
import type { Prisma } from './generated/client.js';

const CLOSED_AT_ONCE = 1000;

/** An open trial that is in no node's claim. */
export const UNCLAIMED = { stage: 'WAITING', node: null, attemptId: null, startedAt: null } as const;

/** Trials that a lane has released, and that are not yet scored. Each should have a running workflow. */
export async function listReleasedTrials(
  db: Db,
  where: Prisma.OpenTrialWhereInput = {},
): Promise<TrialRef[]> {
  const rows = await db.openTrial.findMany({
    where: { node: { not: null }, stage: { not: 'WAITING' }, awaitsEvaluation: false, ...where },
    include: { trial: { select: { agent: true } } },
    orderBy: { ordinal: 'asc' },
  });
  return rows.flatMap(({ trialId, experimentId, model, task, node, trial }) =>
    node ? [{ trialId, experimentId, model, agent: trial.agent, task, node }] : [],
  );
}

export async function excludeModel(
  db: Db,
  { experimentId, model }: ModelRef,
  node: string,
  reason: string,
): Promise<void> {
  await db.modelExclusion.createMany({
    data: toStorable({ experimentId, model, node, reason }),
    skipDuplicates: true,
  });
  await db.openTrial.updateMany({
    where: { experimentId, model, node, stage: 'WAITING' },
    data: UNCLAIMED,
  });
}

/** Scores the open trials that match, and takes them off the queue. The caller holds the queue. */
export async function closeTrials(
  db: Db,
  where: Prisma.OpenTrialWhereInput,
  verdict: TrialVerdict,
): Promise<void> {
  const rows = await db.openTrial.findMany({ where, select: { trialId: true, experimentId: true } });
  const score = { ...toStorable(verdict), revision: FIRST_REVISION, createdAt: new Date() };
  await insertMany(
    db,
    'Score',
    rows.map((row) => ({ ...row, ...score })),
  );
  await db.openTrial.deleteMany({ where });
}

/** For what may be every trial of a large experiment. It lets go of the queue between batches. */
export async function closeManyTrials(
  ledger: Ledger,
  where: Prisma.OpenTrialWhereInput,
  verdict: TrialVerdict,
): Promise<void> {
  const rows = await ledger.openTrial.findMany({ where, select: { trialId: true } });
  for (let start = 0; start < rows.length; start += CLOSED_AT_ONCE) {
    const trialId = { in: rows.slice(start, start + CLOSED_AT_ONCE).map((row) => row.trialId) };
    await withQueue(ledger, (db) => closeTrials(db, { ...where, trialId }, verdict));
  }
}

export async function hasOpenTrials(db: Db, where: Prisma.OpenTrialWhereInput): Promise<boolean> {
  return (await db.openTrial.findFirst({ where, select: { trialId: true } })) !== null;
}
