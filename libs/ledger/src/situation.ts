import type { Claim, Demand, Load, Situation } from '#libs/placement';
import type { Ability } from '#libs/spec';
import type { Db } from './database.js';
import type { ExperimentRecord } from './experiments.js';
import type { NodeRecord } from './nodes.js';
import { demandsOf } from './queue.js';

/** Enough to know each node's speed, and few enough to read at every block. */
const MEASUREMENTS_READ = 2000;

async function withPools(db: Db, experiments: ExperimentRecord[]): Promise<Demand[]> {
  const groups = await db.openTrial.groupBy({
    by: ['experimentId', 'model', 'hardware', 'onlyNode', 'needs'],
    where: { node: null, experimentId: { in: experiments.map(({ id }) => id) } },
    orderBy: [{ hardware: 'asc' }, { onlyNode: 'asc' }, { needs: 'asc' }],
    _count: true,
  });
  return experiments.flatMap(demandsOf).map((demand) => ({
    ...demand,
    pools: groups
      .filter(({ experimentId, model }) => experimentId === demand.experimentId && model === demand.model)
      .map(({ hardware, onlyNode, needs, _count }) => ({
        hardware,
        node: onlyNode,
        needs: needs.split(',').filter(Boolean) as Ability[],
        blocks: Math.ceil(_count / demand.trialsPerBlock),
      })),
  }));
}

function claimsIn(db: Db, experiments: ExperimentRecord[]): Promise<Claim[]> {
  return db.$queryRaw`
    SELECT node, "experimentId", model, count(*)::int AS trials,
      COALESCE(sum(GREATEST(extract(epoch FROM now() - "startedAt") * 1000, 0)), 0)::float AS "elapsedMs"
    FROM "OpenTrial"
    WHERE node IS NOT NULL AND stage <> 'PAPERWORK' AND "experimentId" = ANY(${experiments.map(({ id }) => id)})
    GROUP BY 1, 2, 3`;
}

export function recentLoads(db: Db): Promise<Load[]> {
  return db.$queryRaw`
    SELECT node, "warmKey", avg("loadMs")::float AS "meanMs"
    FROM (SELECT * FROM "ModelLoad" ORDER BY "createdAt" DESC LIMIT ${MEASUREMENTS_READ}) AS recent
    GROUP BY 1, 2`;
}

/** All that placement knows of the farm, with these experiments running. */
export async function readSituation(
  db: Db,
  experiments: ExperimentRecord[],
  nodes: NodeRecord[],
): Promise<Situation> {
  const paces = await db.pace.findMany({
    where: { trials: { gt: 0 } },
    orderBy: { updatedAt: 'desc' },
    take: MEASUREMENTS_READ,
  });
  return {
    nodes: nodes.filter(({ revoked }) => !revoked),
    demands: await withPools(db, experiments),
    claims: await claimsIn(db, experiments),
    paces: paces.map(({ totalMs, ...pace }) => ({ ...pace, meanMs: totalMs / pace.trials })),
    loads: await recentLoads(db),
  };
}
