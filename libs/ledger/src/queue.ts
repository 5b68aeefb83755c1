import type { Demand } from '#libs/placement';
import type { FinalStatus, ModelRef, TrialRef } from '#libs/protocol';
import { warmKeyOf } from '#libs/spec';
import { type Db, FIRST_REVISION, storable } from './database.js';
import type { ExperimentRecord } from './experiments.js';
import type { Prisma } from './generated/client.js';

export function demandsOf({ id, spec, benches }: ExperimentRecord): Demand[] {
  return Object.entries(spec.models).map(([model, served]) => ({
    experimentId: id,
    model,
    engine: served.engine,
    warmKey: warmKeyOf(served),
    benchedOn: benches.filter((bench) => bench.model === model).map(({ node }) => node),
    spec,
  }));
}

/** Trials that a lane has released, and that are not yet scored. Each should have a running workflow. */
export async function releasedTrials(db: Db, where: Prisma.OpenTrialWhereInput = {}): Promise<TrialRef[]> {
  const rows = await db.openTrial.findMany({
    where: { node: { not: null }, stage: { not: 'WAITING' }, ...where },
    include: { trial: { select: { agent: true } } },
    orderBy: { ordinal: 'asc' },
  });
  return rows.flatMap(({ trialId, experimentId, model, task, node, trial }) =>
    node ? [{ trialId, experimentId, model, agent: trial.agent, task, node }] : [],
  );
}

export async function benchModel(
  db: Db,
  { experimentId, model }: ModelRef,
  node: string,
  reason: string,
): Promise<void> {
  await db.bench.createMany({ data: storable({ experimentId, model, node, reason }), skipDuplicates: true });
  await db.openTrial.updateMany({
    where: { experimentId, model, node, stage: 'WAITING' },
    data: { node: null },
  });
}

export interface Verdict {
  status: FinalStatus;
  attemptId?: string;
  reason?: string | null;
}

/** Scores the open trials that match, and takes them off the queue. */
export async function closeTrials(
  db: Db,
  where: Prisma.OpenTrialWhereInput,
  verdict: Verdict,
): Promise<void> {
  const rows = await db.openTrial.findMany({ where, select: { trialId: true, experimentId: true } });
  const score = { ...storable(verdict), revision: FIRST_REVISION };
  await db.score.createMany({ data: rows.map((row) => ({ ...row, ...score })) });
  await db.openTrial.deleteMany({ where });
}

export async function hasOpenTrials(db: Db, where: Prisma.OpenTrialWhereInput): Promise<boolean> {
  return (await db.openTrial.findFirst({ where, select: { trialId: true } })) !== null;
}
