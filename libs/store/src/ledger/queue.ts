import type { ModelRef, TrialRef } from '#libs/core/protocol';
import type { TrialVerdict } from '#libs/scheduling/steps';
import { type Db, FIRST_REVISION, insertMany, toStorable } from './database.js';
import type { Prisma } from './generated/client.js';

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

/** Scores the open trials that match, and takes them off the queue. */
export async function closeTrials(
  db: Db,
  where: Prisma.OpenTrialWhereInput,
  verdict: TrialVerdict,
): Promise<void> {
  const rows = await db.openTrial.findMany({ where, select: { trialId: true, experimentId: true } });
  const score = { ...toStorable(verdict), revision: FIRST_REVISION, createdAt: new Date() };
  // A cancellation may close every trial of a large experiment, while all lanes wait for the queue.
  await insertMany(
    db,
    'Score',
    rows.map((row) => ({ ...row, ...score })),
  );
  await db.openTrial.deleteMany({ where });
}

export async function hasOpenTrials(db: Db, where: Prisma.OpenTrialWhereInput): Promise<boolean> {
  return (await db.openTrial.findFirst({ where, select: { trialId: true } })) !== null;
}
