import { type FarmSnapshot, type ModelWork, nextModel, place } from '#libs/scheduling/placement';
import type { LaneStep, ModelRef, TrialRef } from '#libs/core/protocol';
import { type ArmModel, resolveModel, partsOf } from '#libs/core/spec';
import {
  decideModelUse,
  explainIdleLane,
  isLaneFull,
  type LaneSnapshot,
  pickClaimedTrial,
} from '#libs/scheduling/steps';
import { asJson, type Db, type Ledger, withQueue } from './database.js';
import { type ExperimentRecord, getExperiment, listOpenExperiments } from './experiments.js';
import { findFitJob } from './fit.js';
import { type OpenTrial, Prisma } from './generated/client.js';
import { describeAbsence, listNodes, type NodeRecord } from './nodes.js';
import { isEngineChecked } from './preflight.js';
import { hasOpenTrials, listReleasedTrials, UNCLAIMED } from './queue.js';
import { closeUnservedTrials } from './setup-faults.js';
import { takeSpeedTurn } from './speed/step.js';
import { openDueWaves } from './stopping.js';
import { readFarmSnapshot } from './farm-snapshot.js';

interface PickedTrial {
  trial: OpenTrial;
  modelWork: ModelWork;
}

interface Chores {
  hasSpeedJob: boolean;
  /** The models that the node has sized. */
  sized: ModelRef[];
}

async function pickFromClaim(db: Db, lane: LaneSnapshot): Promise<PickedTrial | null> {
  const claimed = await db.openTrial.findMany({
    where: { node: lane.node.name, stage: 'WAITING' },
    orderBy: { ordinal: 'asc' },
  });
  const { pick, unfit } = pickClaimedTrial(lane, claimed);
  if (unfit.length > 0) await db.openTrial.updateMany({ where: { trialId: { in: unfit } }, data: UNCLAIMED });
  return pick;
}

async function pickFromQueue(db: Db, node: string, farm: FarmSnapshot | null): Promise<PickedTrial | null> {
  const choice = farm && place(node, farm);
  if (!choice) return null;
  const { modelWork, pool } = choice;
  const trial = await db.openTrial.findFirstOrThrow({
    where: {
      experimentId: modelWork.experimentId,
      model: modelWork.model,
      node: null,
      reuseHold: null,
      isLater: pool.isLater,
      hardware: pool.hardware,
      onlyNode: pool.node,
      needs: { equals: pool.needs ?? [] },
    },
    orderBy: { ordinal: 'asc' },
  });
  return { trial, modelWork };
}

async function claimBlock(db: Db, node: NodeRecord, { trial, modelWork }: PickedTrial): Promise<void> {
  const { experimentId, model, task, repetition, onlyNode, hardware } = trial;
  await db.openTrial.updateMany({
    where: { experimentId, task, repetition, model, onlyNode, node: null, reuseHold: null },
    data: { node: node.name },
  });
  if (modelWork.spec.placement !== 'like' || hardware === node.hardware) return;
  await db.openTrial.updateMany({
    where: { experimentId, task, repetition },
    data: { hardware: node.hardware },
  });
  if (hardware === null) return;
  const ranElsewhere = await db.attempt.findFirst({
    where: {
      hardware: { not: node.hardware },
      trial: { experimentId, task, repetition },
      scores: { some: {} },
    },
  });
  if (ranElsewhere && !(await getExperiment(db, experimentId)).yielded)
    await db.experimentEvent.create({ data: { experimentId, kind: 'YIELDED' } });
}

/** Tells the node which model it will probably load next, if there are weights to fetch for it. */
async function recordUpcomingModel(
  db: Db,
  node: NodeRecord,
  running: ExperimentRecord[],
  nodes: NodeRecord[],
): Promise<void> {
  const hasWeights = running.some(({ spec }) => Object.keys(spec.weights).length > 0);
  const next = hasWeights ? nextModel(node.name, await readFarmSnapshot(db, running, nodes)) : null;
  const experiment = running.find(({ id }) => id === next?.experimentId);
  const model = next && experiment && resolveModel(experiment.spec, next.model, node.name);
  const upcoming = model && partsOf(model).some(({ weights }) => weights) ? asJson(model) : null;
  if (upcoming || node.upcoming)
    await db.node.update({ where: { name: node.name }, data: { upcoming: upcoming ?? Prisma.DbNull } });
}

async function readOpenWaves(
  db: Db,
  running: ExperimentRecord[],
  nodes: NodeRecord[],
): Promise<FarmSnapshot> {
  const farm = await readFarmSnapshot(db, running, nodes);
  return (await openDueWaves(db, farm)) ? readFarmSnapshot(db, running, nodes) : farm;
}

/** What may come before a new block. It is one statement, since every lane waits for the lock meanwhile. */
async function readChores(db: Db, node: string, running: ExperimentRecord[]): Promise<Chores> {
  const [chores] = await db.$queryRaw<[Chores]>`
    SELECT EXISTS (SELECT 1 FROM "OpenSpeedJob" WHERE node = ${node}) AS "hasSpeedJob",
      COALESCE(json_agg(json_build_object('experimentId', "experimentId", 'model', subject)), '[]') AS sized
    FROM "Preflight" WHERE "experimentId" = ANY(${running.map(({ id }) => id)}) AND kind = 'MODEL' AND place = ${node}`;
  return chores;
}

async function advance(db: Db, name: string, held: TrialRef[]): Promise<LaneStep['next']> {
  const nodes = await listNodes(db);
  const node = nodes.find((candidate) => candidate.name === name);
  if (!node?.available)
    return { kind: 'wait', reason: `The node is ${node ? describeAbsence(node) : 'unknown'}.` };
  if (isLaneFull(node, held))
    return { kind: 'wait', reason: 'Every slot is busy, and the next trial is ready.' };

  const experiments = await listOpenExperiments(db);
  const running = experiments.filter(({ state }) => state === 'RUNNING');
  const lane = { node, held, experiments };
  const claimed = await pickFromClaim(db, lane);
  // A block that is claimed is finished first.
  const chores = claimed ? null : await readChores(db, name, running);
  const job = chores && findFitJob(node, running, chores.sized);
  if (job) return { kind: 'fit', job };
  const farm = claimed || running.length === 0 ? null : await readOpenWaves(db, running, nodes);
  const pick = claimed ?? (await pickFromQueue(db, name, farm));
  const rival = running.find(({ id }) => id === pick?.trial.experimentId);
  const speed =
    chores?.hasSpeedJob &&
    (await takeSpeedTurn(db, name, rival ? { ...rival, priority: rival.spec.priority } : null));
  if (speed) {
    // Nothing is fetched ahead meanwhile.
    await recordUpcomingModel(db, node, [], nodes);
    return held.length > 0
      ? { kind: 'wait', reason: 'Its trials must end before it measures speed.' }
      : { kind: 'speed', step: speed };
  }
  if (!pick) {
    await recordUpcomingModel(db, node, running, nodes);
    return { kind: 'wait', reason: explainIdleLane(lane, farm) };
  }

  const use = decideModelUse(lane, pick.modelWork);
  if (use.kind === 'wait') return use;
  if (!claimed) await claimBlock(db, node, pick);
  const { trialId, experimentId, model } = pick.trial;
  if (await closeUnservedTrials(db, experimentId, name)) return { kind: 'closed', experimentId };
  if (use.kind === 'load' || !(await isEngineChecked(db, pick.trial, name))) {
    const earlier = await db.attemptStart.findFirst({
      where: { attempt: { node: name, copyOf: null, trial: { experimentId, model } } },
    });
    return { kind: 'warm', model: { experimentId, model }, loadedBefore: earlier !== null };
  }
  await db.openTrial.update({ where: { trialId }, data: { stage: 'RELEASED' } });
  await recordUpcomingModel(db, node, running, nodes);
  return { kind: 'again' };
}

/** Gives a node at most one more trial, and says what its lane should do next. Safe to repeat. */
export function nextLaneStep(ledger: Ledger, node: string): Promise<LaneStep> {
  return withQueue(ledger, async (db) => {
    const listHeld = (): Promise<TrialRef[]> => listReleasedTrials(db, { node, stage: 'RELEASED' });
    const next = await advance(db, node, await listHeld());
    return { next, trials: await listHeld() };
  });
}

/** The model as this node serves it. Null if the node no longer has work for it, as after a long absence. */
export async function findClaimedModel(
  db: Db,
  node: string,
  { experimentId, model }: ModelRef,
): Promise<ArmModel | null> {
  if (!(await hasOpenTrials(db, { experimentId, model, node }))) return null;
  return resolveModel((await getExperiment(db, experimentId)).spec, model, node);
}
