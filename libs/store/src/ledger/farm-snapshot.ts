import type { Claim, ModelWork, Load, FarmSnapshot } from '#libs/scheduling/placement';
import { listModelWork } from '#libs/scheduling/steps';
import type { Db } from './database.js';
import { MEASUREMENTS_READ, readRecentDurations } from './durations.js';
import type { ExperimentRecord } from './experiments.js';
import type { NodeRecord } from './nodes.js';

async function withPools(db: Db, experiments: ExperimentRecord[]): Promise<ModelWork[]> {
  const groups = await db.openTrial.groupBy({
    by: ['experimentId', 'model', 'hardware', 'onlyNode', 'needs', 'isLater'],
    where: { node: null, reuseHold: null, experimentId: { in: experiments.map(({ id }) => id) } },
    orderBy: [{ hardware: 'asc' }, { onlyNode: 'asc' }, { needs: 'asc' }, { isLater: 'asc' }],
    _count: true,
  });
  return experiments.flatMap(listModelWork).map((modelWork) => ({
    ...modelWork,
    pools: groups
      .filter(
        ({ experimentId, model }) => experimentId === modelWork.experimentId && model === modelWork.model,
      )
      .map(({ hardware, onlyNode, needs, isLater, _count }) => ({
        hardware,
        node: onlyNode,
        needs,
        isLater,
        blocks: Math.ceil(_count / modelWork.trialsPerBlock),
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

export function readRecentLoads(db: Db): Promise<Load[]> {
  return db.$queryRaw`
    SELECT node, "warmKey", avg("loadMs")::float AS "meanMs"
    FROM (SELECT * FROM "ModelLoad" ORDER BY "createdAt" DESC LIMIT ${MEASUREMENTS_READ}) AS recent
    GROUP BY 1, 2`;
}

/** All that placement knows of the farm, with these experiments running. */
export async function readFarmSnapshot(
  db: Db,
  experiments: ExperimentRecord[],
  nodes: NodeRecord[],
): Promise<FarmSnapshot> {
  return {
    nodes: nodes.filter(({ revoked }) => !revoked),
    workByModel: await withPools(db, experiments),
    claims: await claimsIn(db, experiments),
    trialDurations: await readRecentDurations(db),
    loads: await readRecentLoads(db),
  };
}
