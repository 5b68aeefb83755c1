import { canServe, type Demand, rankDemands } from '#libs/placement';
import type { LaneStep, ModelRef, TrialRef } from '#libs/protocol';
import { type Db, type Ledger, withQueue } from './database.js';
import { openExperiments } from './experiments.js';
import type { OpenTrial } from './generated/client.js';
import { listNodes, type NodeRecord } from './nodes.js';
import { demandsOf, releasedTrials } from './queue.js';

interface Pick {
  trial: OpenTrial;
  demand: Demand;
}

function demandFor(demands: Demand[], { experimentId, model }: ModelRef): Demand | undefined {
  return demands.find((demand) => demand.experimentId === experimentId && demand.model === model);
}

/** The next trial of a block that the node has already claimed. */
async function fromClaim(db: Db, node: NodeRecord, demands: Demand[]): Promise<Pick | null> {
  const claimed = await db.openTrial.findMany({
    where: { node: node.name, stage: 'WAITING' },
    orderBy: { ordinal: 'asc' },
  });
  for (const trial of claimed) {
    const demand = demandFor(demands, trial);
    if (demand && canServe(node, demand)) return { trial, demand };
    // The node has been benched, or has lost the engine, since it made the claim.
    if (demand) await db.openTrial.update({ where: { trialId: trial.trialId }, data: { node: null } });
  }
  return null;
}

async function fromQueue(
  db: Db,
  node: NodeRecord,
  nodes: NodeRecord[],
  demands: Demand[],
): Promise<Pick | null> {
  for (const { demand, otherHardware } of rankDemands(node, nodes, demands)) {
    const { experimentId, model } = demand;
    const trial = await db.openTrial.findFirst({
      where: {
        experimentId,
        model,
        node: null,
        OR: [{ hardware: null }, { hardware: { notIn: otherHardware } }],
      },
      orderBy: { ordinal: 'asc' },
    });
    if (trial) return { trial, demand };
  }
  return null;
}

async function claimBlock(
  db: Db,
  node: NodeRecord,
  { experimentId, model, task, repetition }: OpenTrial,
): Promise<void> {
  await db.openTrial.updateMany({
    where: { experimentId, task, repetition, model, node: null },
    data: { node: node.name },
  });
  await db.openTrial.updateMany({
    where: { experimentId, task, repetition },
    data: { hardware: node.hardware },
  });
}

async function advance(db: Db, name: string, holding: TrialRef[]): Promise<LaneStep['next']> {
  const nodes = await listNodes(db);
  const node = nodes.find((candidate) => candidate.name === name);
  // One more than the slots, so that the next attempt is ready on the node when a slot comes free.
  if (!node?.online || holding.length > node.slots) return { kind: 'wait' };

  const experiments = await openExperiments(db);
  const running = experiments.filter(({ state }) => state === 'RUNNING').flatMap(demandsOf);
  const pick = (await fromClaim(db, node, running)) ?? (await fromQueue(db, node, nodes, running));
  if (!pick) return { kind: 'wait' };

  const { trial, demand } = pick;
  const all = experiments.flatMap(demandsOf);
  if (holding.some((held) => demandFor(all, held)?.warmKey !== demand.warmKey)) return { kind: 'wait' };
  const isWarm = node.warmKey === demand.warmKey;
  // The engine has failed under the trials that it holds. Give it no more until it is back.
  if (!isWarm && holding.length > 0) return { kind: 'wait' };
  if (trial.node === null) await claimBlock(db, node, trial);
  if (!isWarm) {
    const { experimentId, model } = demand;
    const earlier = await db.attemptStart.findFirst({
      where: { attempt: { node: name, trial: { experimentId, model } } },
    });
    return { kind: 'warm', model: { experimentId, model }, loadedBefore: earlier !== null };
  }
  await db.openTrial.update({ where: { trialId: trial.trialId }, data: { stage: 'RELEASED' } });
  return { kind: 'again' };
}

/** Gives a node at most one more trial, and says what its lane should do next. Safe to repeat. */
export function nextLaneStep(ledger: Ledger, node: string): Promise<LaneStep> {
  return withQueue(ledger, async (db) => {
    const holding = (): Promise<TrialRef[]> => releasedTrials(db, { node, stage: 'RELEASED' });
    const next = await advance(db, node, await holding());
    return { next, trials: await holding() };
  });
}
