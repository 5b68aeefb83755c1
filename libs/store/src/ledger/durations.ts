import type { ModelRef } from '#libs/core/protocol';
import type { TrialDurations } from '#libs/scheduling/placement';
import type { Db } from './database.js';

/** Enough to know each node's speed, and few enough to read at every block. */
export const MEASUREMENTS_READ = 2000;

export async function readRecentDurations(db: Db): Promise<TrialDurations[]> {
  const rows = await db.trialDurations.findMany({
    where: { trials: { gt: 0 } },
    orderBy: { updatedAt: 'desc' },
    take: MEASUREMENTS_READ,
  });
  return rows.map(({ node, experimentId, model, trials, totalMs, squares, engineMs }) => ({
    node,
    experimentId,
    model,
    trials,
    meanMs: totalMs / trials,
    deviationMs: Math.sqrt(Math.max(0, squares / trials - (totalMs / trials) ** 2)),
    engineShare: engineMs === null || totalMs === 0 ? null : engineMs / totalMs,
  }));
}

export async function recordDuration(
  db: Db,
  { experimentId, model }: ModelRef,
  node: string,
  trialMs: number,
  engineMs: number | null,
): Promise<void> {
  const key = { experimentId, model, node };
  await db.trialDurations.upsert({
    where: { experimentId_model_node: key },
    create: { ...key, trials: 1, totalMs: trialMs, squares: trialMs ** 2, engineMs },
    update: {
      trials: { increment: 1 },
      totalMs: { increment: trialMs },
      squares: { increment: trialMs ** 2 },
      engineMs: engineMs === null ? null : { increment: engineMs },
      erroredInARow: 0,
    },
  });
}

/** Counts a trial whose faults used up its retries, and gives how many in a row have on this node. */
export async function countErrored(db: Db, { experimentId, model }: ModelRef, node: string): Promise<number> {
  const key = { experimentId, model, node };
  const { erroredInARow } = await db.trialDurations.upsert({
    where: { experimentId_model_node: key },
    create: { ...key, erroredInARow: 1 },
    update: { erroredInARow: { increment: 1 } },
  });
  return erroredInARow;
}
