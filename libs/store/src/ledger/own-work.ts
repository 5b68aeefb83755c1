// What a node's work can need. The graders share one queue, so what waits for grading is the work of each of them.

import { type ArmModel, frozenPart, listResources, partsOf, resolveModel } from '#libs/core/spec';
import { isSelected, matches } from '#libs/scheduling/placement';
import { listModelWork } from '#libs/scheduling/steps';
import { listBeingAmended } from './amendments.js';
import type { Db } from './database.js';
import { type ExperimentRecord, getExperiment, listOpenExperiments } from './experiments.js';
import type { NodeRecord } from './nodes.js';
import { hasOpenTrials } from './queue.js';
import { listBeingReviewed } from './review/runs.js';

const UNMADE_PACKET = { content: null, review: { events: { none: { kind: 'ENDED' } } } } as const;

/** The unfinished experiments that may give the node a trial, or have done so. */
export async function listOwnExperiments(db: Db, node: NodeRecord): Promise<ExperimentRecord[]> {
  const own: ExperimentRecord[] = [];
  for (const experiment of await listOpenExperiments(db)) {
    const where = { node: node.name, experimentId: experiment.id };
    if (isSelected(node, experiment.spec.nodes) || (await hasOpenTrials(db, where))) own.push(experiment);
  }
  return own;
}

async function listBeingGraded(db: Db): Promise<ExperimentRecord[]> {
  const revised = new Set([...(await listBeingAmended(db)), ...(await listBeingReviewed(db))]);
  const finished = await Promise.all([...revised].map((id) => getExperiment(db, id)));
  return [...(await listOpenExperiments(db)), ...finished];
}

async function listOwnModels(db: Db, node: NodeRecord): Promise<ArmModel[]> {
  const { name, upcoming } = node;
  const jobs = await db.speedJob.findMany({ where: { open: { node: name } }, select: { model: true } });
  const models = [
    ...jobs.map(({ model }) => frozenPart<ArmModel>().parse(model)),
    ...(upcoming ? [upcoming] : []),
  ];
  for (const experiment of await listOwnExperiments(db, node)) {
    for (const work of listModelWork(experiment)) {
      const { experimentId, model } = work;
      if (matches(node, work) || (await hasOpenTrials(db, { node: name, experimentId, model })))
        models.push(resolveModel(experiment.spec, model, name));
    }
  }
  return models;
}

export async function needsWeights(db: Db, node: NodeRecord, hash: string): Promise<boolean> {
  return (await listOwnModels(db, node)).flatMap(partsOf).some(({ weights }) => weights?.hash === hash);
}

/** Of the files that an arm adds to its agent. */
export async function needsUpload(db: Db, node: NodeRecord, sha256: string): Promise<boolean> {
  return (await listOwnExperiments(db, node))
    .flatMap(({ spec }) => Object.values(spec.agents).flatMap(listResources))
    .some(
      ([, resource]) => typeof resource !== 'string' && 'sha256' in resource && resource.sha256 === sha256,
    );
}

/** Whether it may have something to store: an attempt's evidence, a probe's, a grading's or a packet's. */
export async function hasWork(db: Db, node: NodeRecord): Promise<boolean> {
  return (
    (await hasOpenTrials(db, { node: node.name })) ||
    (await (node.roles.includes('grade') ? listBeingGraded(db) : listOwnExperiments(db, node))).length > 0 ||
    // A superseded attempt may come in after its experiment has finished.
    (await db.attempt.count({ where: { node: node.name, start: { isNot: null }, delivery: null } })) > 0
  );
}

export async function isTaskBeingGraded(db: Db, hash: string): Promise<boolean> {
  return (await listBeingGraded(db))
    .flatMap(({ spec, amendments }) => [
      ...spec.tasks,
      ...amendments.flatMap(({ details }) => details.tasks ?? []),
    ])
    .some((task) => task.hash === hash);
}

/** Whether the attempt waits for its first grade, for a new one, or for a review's packet. */
export async function isAttemptBeingGraded(db: Db, attemptId: string): Promise<boolean> {
  const trial = await db.trial.findFirst({
    where: { attempts: { some: { id: attemptId } } },
    select: { open: true, experiment: { select: { id: true, rerunOf: true } } },
  });
  if (!trial || trial.open) return trial !== null;
  const { id, rerunOf } = trial.experiment;
  const regrades = { experimentId: { in: [id, rerunOf ?? id] }, kind: 'REGRADE' as const, end: null };
  return (
    (await db.amendment.count({ where: regrades })) > 0 ||
    (await db.packet.count({ where: { attemptId, ...UNMADE_PACKET } })) > 0
  );
}

export async function isPacketUnmade(db: Db, id: string): Promise<boolean> {
  return (await db.packet.count({ where: { id, ...UNMADE_PACKET } })) > 0;
}
