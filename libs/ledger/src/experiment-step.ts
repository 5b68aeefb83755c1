import { canServe, isBenchedEverywhere, waitingFor } from '#libs/placement';
import type { ExperimentStep } from '#libs/protocol';
import { type Db, type Ledger, withQueue } from './database.js';
import { type ExperimentRecord, getExperiment } from './experiments.js';
import { listNodes, type NodeRecord } from './nodes.js';
import { closeTrials, demandsOf, hasOpenTrials, releasedTrials } from './queue.js';

function benchNotes({ benches }: ExperimentRecord, only?: string): string[] {
  return benches
    .filter(({ model }) => only === undefined || model === only)
    .map(({ model, node, reason }) => `Model "${model}" is benched on ${node}: ${reason}`);
}

/** Gives a status to the waiting trials that will never run. */
async function settleWaiting(db: Db, experiment: ExperimentRecord, nodes: NodeRecord[]): Promise<void> {
  const waiting = { experimentId: experiment.id, stage: 'WAITING' } as const;
  if (experiment.state === 'CANCELLED') return closeTrials(db, waiting, { status: 'SKIPPED' });
  for (const { model } of demandsOf(experiment).filter((demand) => isBenchedEverywhere(demand, nodes))) {
    await closeTrials(
      db,
      { ...waiting, model },
      { status: 'ERRORED', reason: benchNotes(experiment, model).join('\n') },
    );
  }
}

/** Releases an experiment's trials, settles those that cannot run, and ends it when none is open. */
export function nextExperimentStep(ledger: Ledger, experimentId: string): Promise<ExperimentStep> {
  return withQueue(ledger, async (db) => {
    const experiment = await getExperiment(db, experimentId);
    const { state } = experiment;
    const step: ExperimentStep = { finished: experiment.finished, lanes: [], stop: [] };
    if (step.finished) return step;
    if (state === 'PREFLIGHT') await db.experimentEvent.create({ data: { experimentId, kind: 'RELEASED' } });

    const nodes = await listNodes(db);
    await settleWaiting(db, experiment, nodes);
    if (!(await hasOpenTrials(db, { experimentId }))) {
      if (state !== 'CANCELLED')
        await db.experimentEvent.create({ data: { experimentId, kind: 'COMPLETED' } });
      await db.openExperiment.delete({ where: { experimentId } });
      return { ...step, finished: true };
    }
    if (state === 'CANCELLED') {
      const unended = await db.attempt.findMany({ where: { end: null, trial: { open: { experimentId } } } });
      return { ...step, stop: unended.map(({ id, node }) => ({ attemptId: id, node })) };
    }
    const demands = state === 'PAUSED' ? [] : demandsOf(experiment);
    const able = nodes.filter((node) => node.online && demands.some((demand) => canServe(node, demand)));
    return { ...step, lanes: able.map(({ name }) => name) };
  });
}

async function waitNotes(db: Db, experiment: ExperimentRecord): Promise<string[]> {
  const experimentId = experiment.id;
  const nodes = await listNodes(db);
  const notes: string[] = [];
  for (const demand of experiment.state === 'RUNNING' ? demandsOf(experiment) : []) {
    const note = isBenchedEverywhere(demand, nodes) ? null : waitingFor(demand, nodes);
    if (note && (await hasOpenTrials(db, { experimentId, model: demand.model, node: null })))
      notes.push(note);
  }
  const claims = await db.openTrial.groupBy({ by: ['node'], where: { experimentId, node: { not: null } } });
  for (const { name, online, problem } of nodes.filter((node) =>
    claims.some((claim) => claim.node === node.name),
  )) {
    if (!online) notes.push(`Trials wait for node ${name}, which is offline.`);
    else if (problem) notes.push(`Node ${name}: ${problem}`);
  }
  const canGrade = nodes.some(({ online, roles }) => online && roles.includes('grade'));
  if (!canGrade && (await releasedTrials(db, { experimentId, stage: 'PAPERWORK' })).length > 0) {
    notes.push('Finished attempts wait for a node with the grade role.');
  }
  return notes;
}

/** What holds an experiment up, and which of its models are benched. Null if all is well. */
export async function explainState(db: Db, experiment: ExperimentRecord): Promise<string | null> {
  const waits = experiment.finished ? [] : await waitNotes(db, experiment);
  return [...waits, ...benchNotes(experiment)].join('\n') || null;
}
