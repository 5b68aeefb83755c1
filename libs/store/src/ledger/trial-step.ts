import { randomUUID } from 'node:crypto';
import { type AttemptEnd, type TrialStep, UNMEASURED } from '#libs/core/protocol';
import { stopsEarly } from '#libs/core/spec';
import {
  type AttemptState,
  decideAfterAttempt,
  decideExclusion,
  decideTrialStep,
  type TrialDecision,
} from '#libs/scheduling/steps';
import { type Db, FIRST_REVISION, type Ledger, toStorable, withQueue } from './database.js';
import { getExperiment } from './experiments.js';
import { recordBegun } from './fence.js';
import { type OpenTrial, Prisma, type Trial } from './generated/client.js';
import { findNode } from './nodes.js';
import { countErrored, recordDuration } from './durations.js';
import { excludeModel, closeTrials, hasOpenTrials } from './queue.js';
import { recordSetupFault } from './setup-faults.js';
import { findTaskRef } from './tasks.js';

/** Each check reads every trial, so in a large experiment not every score asks for one. */
const MAX_STOPPING_CHECKS = 1000;
const BACK_IN_QUEUE: TrialStep = { kind: 'done', outcome: 'back in the queue', wakeExperiment: true };

async function readAttempts(db: Db, trialId: string): Promise<AttemptState[]> {
  const rows = await db.attempt.findMany({
    where: { trialId },
    include: { end: true, delivery: true, supersession: true, evaluations: { take: 1 } },
    orderBy: { number: 'asc' },
  });
  return rows.map((row) => ({
    ...row,
    isSuperseded: row.supersession !== null,
    isEvaluated: row.evaluations.length > 0,
  }));
}

/** Whether the experiment has something to do now that this trial is scored. */
async function concernsExperiment(db: Db, { experimentId, ordinal }: Trial): Promise<boolean> {
  if (!(await hasOpenTrials(db, { experimentId }))) return true;
  const { spec, planned } = await getExperiment(db, experimentId);
  if (stopsEarly(spec) && ordinal % Math.ceil(planned / MAX_STOPPING_CHECKS) === 0) return true;
  return Boolean(spec.reuse) && hasOpenTrials(db, { experimentId, reuseHold: 'GRADER' });
}

async function readOutcome(db: Db, trialId: string): Promise<TrialStep> {
  const { status, trial } = await db.score.findFirstOrThrow({
    where: { trialId, revision: FIRST_REVISION },
    include: { trial: true },
  });
  const wakeExperiment = status === 'ERRORED' || (await concernsExperiment(db, trial));
  return { kind: 'done', outcome: status, wakeExperiment };
}

/** Takes a trial off its node's slots. It stays in the node's claim. */
async function requeueTrial(db: Db, where: { trialId: string; attemptId?: string }): Promise<TrialStep> {
  await db.openTrial.updateMany({ where, data: { stage: 'WAITING', startedAt: null } });
  return BACK_IN_QUEUE;
}

async function apply(db: Db, open: OpenTrial, node: string, decision: TrialDecision): Promise<TrialStep> {
  const { trialId } = open;
  switch (decision.kind) {
    case 'continue':
      return decision.step;
    case 'start-attempt': {
      const { number, afterFault } = decision;
      const hardware = (await findNode(db, node))?.hardware ?? 'unknown';
      const { id } = await db.attempt.create({ data: { id: randomUUID(), trialId, number, node, hardware } });
      await db.openTrial.update({ where: { trialId }, data: { stage: 'RELEASED', attemptId: id } });
      return { kind: 'run', attemptId: id, node, number, afterFault };
    }
    case 'requeue':
      if (decision.exclusionReason) await excludeModel(db, open, node, decision.exclusionReason);
      return requeueTrial(db, { trialId });
    case 'await-evaluation':
      await db.openTrial.update({ where: { trialId }, data: { awaitsEvaluation: true } });
      return {
        kind: 'done',
        outcome: "waits for the evaluator's report",
        wakeExperiment: await hasOpenTrials(db, { experimentId: open.experimentId, reuseHold: 'GRADER' }),
      };
    case 'close':
    case 'give-up': {
      await closeTrials(db, { trialId }, decision.verdict);
      const reason =
        decision.kind === 'give-up' && decideExclusion(await countErrored(db, open, node), decision.cause);
      if (reason) await excludeModel(db, open, node, reason);
      return readOutcome(db, trialId);
    }
  }
}

/** What a trial needs next, from the ledger alone, so that a new workflow can take over at any point. */
export function nextTrialStep(ledger: Ledger, trialId: string): Promise<TrialStep> {
  return withQueue(ledger, async (db) => {
    const open = await db.openTrial.findUnique({ where: { trialId }, include: { trial: true } });
    if (!open) return readOutcome(db, trialId);
    if (open.moved) await db.openTrial.update({ where: { trialId }, data: { moved: false } });
    const { node, stage, trial: arm, attemptId } = open;
    if (node === null || stage === 'WAITING') return BACK_IN_QUEUE;
    const experiment = await getExperiment(db, open.experimentId);
    const attempts = await readAttempts(db, trialId);
    const task = findTaskRef(experiment.spec, open.task);
    return apply(db, open, node, decideTrialStep({ experiment, arm, task, node, attemptId, attempts }));
  });
}

/** Records how an attempt ended, and frees its slot unless a retry needs it. The first report stands. */
export function recordAttemptEnd(ledger: Ledger, attemptId: string, given: AttemptEnd): Promise<void> {
  // An end in the history of an earlier version lacks the newer facts.
  const { setupFault, ...end } = { ...UNMEASURED, ...toStorable(given) };
  return withQueue(ledger, async (db) => {
    const { count } = await db.attemptEnd.createMany({
      data: {
        ...end,
        telemetry: end.telemetry ?? Prisma.DbNull,
        offload: end.offload ?? Prisma.DbNull,
        attemptId,
      },
      skipDuplicates: true,
    });
    if (count === 0 || !(await recordBegun(db, attemptId))) return;
    const { trial, node } = await db.attempt.findUniqueOrThrow({
      where: { id: attemptId },
      include: { trial: true },
    });
    if (setupFault) await recordSetupFault(db, trial, node, setupFault);
    const { spec } = await getExperiment(db, trial.experimentId);
    const next = decideAfterAttempt(attemptId, await readAttempts(db, trial.id), spec);
    if (next === 'grade' && end.wallMs !== null)
      await recordDuration(db, trial, node, end.wallMs, end.engineMs);
    await db.openTrial.update({
      where: { trialId: trial.id },
      data: { stage: next === 'retry' ? 'RELEASED' : 'PAPERWORK' },
    });
  });
}

/** The node did not start this attempt. Its trial waits again or, given a reason why it never can, is ERRORED. */
export function withdrawAttempt(ledger: Ledger, attemptId: string, reason: string | null): Promise<void> {
  return withQueue(ledger, async (db) => {
    const { trialId, end } = await db.attempt.findUniqueOrThrow({
      where: { id: attemptId },
      include: { end: true },
    });
    if (end) return;
    await (reason === null
      ? requeueTrial(db, { trialId, attemptId })
      : closeTrials(db, { trialId, attemptId }, { status: 'ERRORED', reason }));
  });
}
