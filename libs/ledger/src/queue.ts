import { groupBy } from '#libs/collections';
import type { Demand, Serving } from '#libs/placement';
import { type FinalStatus, type ModelRef, ONLINE_WITHIN_MS, type TrialRef } from '#libs/protocol';
import { armsOf, bytesOf, type FrozenSpec, modelOn, partsOf, warmKeyOf } from '#libs/spec';
import { type Db, FIRST_REVISION, storable } from './database.js';
import type { ExperimentRecord } from './experiments.js';
import type { Prisma } from './generated/client.js';

/** An open trial that is in no node's claim. */
export const UNCLAIMED = { stage: 'WAITING', node: null, attemptId: null, startedAt: null } as const;

/** A node does not count as away before it counts as offline. */
export function patienceOf({ spec }: Pick<ExperimentRecord, 'spec'>): number {
  return Math.max(spec.patience, ONLINE_WITHIN_MS);
}

function servingOf(spec: FrozenSpec, name: string, node: string | null): Serving {
  const model = modelOn(spec, name, node);
  const sizes = partsOf(model).map(({ weights }) => (weights ? bytesOf(weights) : 0));
  const weightsBytes = model.weights && sizes.reduce((sum, bytes) => sum + bytes);
  return { engine: model.engine, warmKey: warmKeyOf(model), weightsBytes };
}

/** What each model asks of a node. The pools of pending blocks are left empty. */
export function demandsOf({
  id,
  spec,
  benches,
}: Pick<ExperimentRecord, 'id' | 'spec' | 'benches'>): Demand[] {
  const { nodes, placement, priority } = spec;
  const arms = groupBy(armsOf(spec), ({ model }) => model);
  return Object.entries(spec.models).map(([model, { perNode }]) => ({
    experimentId: id,
    model,
    serving: servingOf(spec, model, null),
    perNode: Object.fromEntries(Object.keys(perNode).map((node) => [node, servingOf(spec, model, node)])),
    benchedOn: benches.filter((bench) => bench.model === model).map(({ node }) => node),
    trialsPerBlock: arms.get(model)?.length ?? 1,
    pools: [],
    spec: { nodes, placement, priority, patienceMs: patienceOf({ spec }) },
  }));
}

/** Trials that a lane has released, and that are not yet scored. Each should have a running workflow. */
export async function releasedTrials(db: Db, where: Prisma.OpenTrialWhereInput = {}): Promise<TrialRef[]> {
  const rows = await db.openTrial.findMany({
    where: { node: { not: null }, stage: { not: 'WAITING' }, awaitsEvaluation: false, ...where },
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
    data: UNCLAIMED,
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
