import { randomUUID } from 'node:crypto';
import { type Disposition, dispositionOf, ENGINE_FAULT_RETRIES, INTERRUPTIONS_TO_BENCH } from '#libs/audit';
import type { AttemptEnd, TrialStep } from '#libs/protocol';
import type { FrozenSpec } from '#libs/spec';
import { type Db, FIRST_REVISION, type Ledger, storable, withQueue } from './database.js';
import { getExperiment } from './experiments.js';
import type { OpenTrial, Prisma } from './generated/client.js';
import { listNodes } from './nodes.js';
import { benchModel, closeTrials, hasOpenTrials } from './queue.js';

type AttemptRow = Prisma.AttemptGetPayload<{ include: { end: true; delivery: true } }>;

function attemptsOf(db: Db, trialId: string): Promise<AttemptRow[]> {
  return db.attempt.findMany({
    where: { trialId },
    include: { end: true, delivery: true },
    orderBy: { number: 'asc' },
  });
}

function disposition(attempts: AttemptRow[], spec: FrozenSpec): Disposition {
  const ended = attempts.flatMap(({ node, end, delivery }) =>
    end
      ? [
          {
            node,
            ending: delivery?.lost ? 'INTERRUPTED' : end.ending,
            byShutdown: end.byShutdown,
            agentRan: end.wallMs !== null,
          },
        ]
      : [],
  );
  return dispositionOf(ended, spec);
}

async function scored(db: Db, trialId: string): Promise<TrialStep> {
  const { status, experimentId } = await db.score.findFirstOrThrow({
    where: { trialId, revision: FIRST_REVISION },
  });
  return { kind: 'done', outcome: status, wakeExperiment: !(await hasOpenTrials(db, { experimentId })) };
}

const BACK_IN_QUEUE: TrialStep = { kind: 'done', outcome: 'back in the queue', wakeExperiment: true };

/** Takes a trial off its node's slots. It stays in the node's claim. */
async function requeueTrial(db: Db, trialId: string): Promise<TrialStep> {
  await db.openTrial.updateMany({ where: { trialId }, data: { stage: 'WAITING', started: false } });
  return BACK_IN_QUEUE;
}

async function openAttempt(
  db: Db,
  open: OpenTrial,
  node: string,
  last: AttemptRow | undefined,
): Promise<TrialStep> {
  const { trialId } = open;
  const { state, benches } = await getExperiment(db, open.experimentId);
  if (state !== 'RUNNING' || benches.some((bench) => bench.model === open.model && bench.node === node)) {
    return requeueTrial(db, trialId);
  }
  const hardware = (await listNodes(db)).find(({ name }) => name === node)?.hardware ?? 'unknown';
  const number = (last?.number ?? 0) + 1;
  const { id } = await db.attempt.create({ data: { id: randomUUID(), trialId, number, node, hardware } });
  await db.openTrial.update({ where: { trialId }, data: { stage: 'RELEASED' } });
  return { kind: 'run', attemptId: id, node, number, afterFault: last?.end?.ending === 'ENGINE_FAULT' };
}

async function advance(db: Db, trialId: string): Promise<TrialStep> {
  const open = await db.openTrial.findUnique({ where: { trialId } });
  if (!open) return scored(db, trialId);
  const { node, stage, experimentId } = open;
  if (node === null || stage === 'WAITING') return BACK_IN_QUEUE;

  const attempts = await attemptsOf(db, trialId);
  const last = attempts.at(-1);
  if (!last?.end) {
    if (last?.node !== node) return openAttempt(db, open, node, last);
    return { kind: 'run', attemptId: last.id, node, number: last.number, afterFault: false };
  }
  if (!last.delivery) return { kind: 'upload', attemptId: last.id, node: last.node };

  switch (disposition(attempts, (await getExperiment(db, experimentId)).spec)) {
    case 'grade':
      return { kind: 'grade', attemptId: last.id };
    case 'skipped':
      await closeTrials(db, { trialId }, { status: 'SKIPPED' });
      return scored(db, trialId);
    case 'errored': {
      const reason = `The engine failed on ${ENGINE_FAULT_RETRIES + 1} attempts. ${last.end.cause}`;
      await closeTrials(db, { trialId }, { status: 'ERRORED', attemptId: last.id, reason });
      return scored(db, trialId);
    }
    case 'bench':
      await benchModel(
        db,
        open,
        last.node,
        `${INTERRUPTIONS_TO_BENCH} attempts in a row were interrupted. ${last.end.cause ?? 'Its evidence was lost.'}`,
      );
      return openAttempt(db, open, node, last);
    case 'retry':
      return openAttempt(db, open, node, last);
  }
}

/** What a trial needs next, from the ledger alone, so that a new workflow can take over at any point. */
export function nextTrialStep(ledger: Ledger, trialId: string): Promise<TrialStep> {
  return withQueue(ledger, (db) => advance(db, trialId));
}

/** Records how an attempt ended, and frees its slot unless a retry needs it. The first report stands. */
export function recordAttemptEnd(ledger: Ledger, attemptId: string, end: AttemptEnd): Promise<void> {
  return withQueue(ledger, async (db) => {
    const { count } = await db.attemptEnd.createMany({
      data: { ...storable(end), attemptId },
      skipDuplicates: true,
    });
    if (count === 0) return;
    const { trial } = await db.attempt.findUniqueOrThrow({
      where: { id: attemptId },
      include: { trial: true },
    });
    const next = disposition(
      await attemptsOf(db, trial.id),
      (await getExperiment(db, trial.experimentId)).spec,
    );
    const stage = next === 'retry' ? 'RELEASED' : 'PAPERWORK';
    await db.openTrial.updateMany({ where: { trialId: trial.id }, data: { stage, started: true } });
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
      ? requeueTrial(db, trialId)
      : closeTrials(db, { trialId }, { status: 'ERRORED', reason }));
  });
}
