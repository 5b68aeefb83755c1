import type { ExperimentStep } from '#libs/core/protocol';
import { decideExperimentStep, listUnrunnableTrials, computePatience } from '#libs/scheduling/steps';
import { type Db, type Ledger, withExperimentLock, withQueue } from './database.js';
import { type ExperimentRecord, getExperiment } from './experiments.js';
import { takeBackTrials } from './fence.js';
import type { Prisma } from './generated/client.js';
import { listNodes } from './nodes.js';
import { nextPreflightJobs } from './preflight.js';
import { closeManyTrials, closeTrials, hasOpenTrials } from './queue.js';
import { makeLedgerRevisions } from './revision-step.js';
import { NEEDS_MODEL } from './reuse/copies.js';
import { listSeekingExperiments, settleReuse } from './reuse/settle.js';
import { passOnWithdrawals } from './reuse/withdrawals.js';
import { amendForSetupFaults } from './setup-faults.js';
import { stopSettledArms } from './stopping.js';

/** Temporal lets a workflow have 2,000 signals under way. The rest are woken in a later round. */
const WOKEN_AT_ONCE = 1000;

function selectCancelled({ id, state, cancelledArms }: ExperimentRecord): Prisma.OpenTrialWhereInput {
  return { experimentId: id, trial: state === 'CANCELLED' ? {} : { OR: cancelledArms } };
}

async function advance(
  db: Db,
  experiment: ExperimentRecord,
  idle: ExperimentStep,
): Promise<ExperimentStep | 'released'> {
  const { id: experimentId, state } = experiment;
  const nodes = await listNodes(db);
  const isCancelled = selectCancelled(experiment);
  const skipCancelled = (): Promise<void> =>
    closeTrials(db, { ...isCancelled, stage: 'WAITING' }, { status: 'SKIPPED' });
  if (state === 'PREFLIGHT') {
    await skipCancelled();
    const preflight = await nextPreflightJobs(db, experiment, nodes);
    if (preflight) return { ...idle, preflight };
    await db.experimentEvent.create({ data: { experimentId, kind: 'RELEASED' } });
    if (experiment.spec.reuse) return 'released';
  }

  await takeBackTrials(db, experiment, nodes);
  const moved = await db.openTrial.findMany({ where: { experimentId, moved: true }, take: WOKEN_AT_ONCE });
  const step = { ...idle, moved: moved.map(({ trialId }) => trialId) };
  for (const { need, verdict, ...which } of listUnrunnableTrials(experiment, nodes))
    await closeTrials(
      db,
      { experimentId, stage: 'WAITING', ...NEEDS_MODEL, ...which, needs: need && { has: need } },
      verdict,
    );

  await skipCancelled();
  const released = await db.openTrial.findMany({ where: { ...isCancelled, stage: 'RELEASED' } });
  step.stop = released.flatMap(({ attemptId, node }) => (attemptId && node ? { attemptId, node } : []));

  const decision = decideExperimentStep({
    experiment,
    nodes,
    hasOpenTrials: await hasOpenTrials(db, { experimentId }),
  });
  switch (decision.kind) {
    case 'finish':
      return { ...step, finished: true };
    case 'await-review':
      return { ...step, reviewed: [experimentId] };
    case 'wake-lanes':
      return { ...step, lanes: decision.lanes };
    case 'stop-attempts':
      return step;
  }
}

async function finish(db: Db, experimentId: string): Promise<ExperimentRecord> {
  const experiment = await getExperiment(db, experimentId);
  if (experiment.finished) return experiment;
  const wasStopped =
    (await db.preflight.findFirst({ where: { experimentId, stopped: true } })) &&
    !(await db.attemptStart.findFirst({ where: { attempt: { trial: { experimentId } } } }));
  if (experiment.state !== 'CANCELLED')
    await db.experimentEvent.create({ data: { experimentId, kind: wasStopped ? 'FAILED' : 'COMPLETED' } });
  await db.openExperiment.delete({ where: { experimentId } });
  await amendForSetupFaults(db, experimentId);
  // So that whoever sees it finished sees its review too.
  await makeLedgerRevisions(db, experimentId);
  return experiment;
}

function advanceQueue(ledger: Ledger, experimentId: string): Promise<ExperimentStep | 'released'> {
  return withQueue(ledger, async (db) => {
    const experiment = await getExperiment(db, experimentId);
    const { finished } = experiment;
    const patienceMs = computePatience(experiment);
    const idle = {
      finished,
      preflight: [],
      amended: [],
      reviewed: [],
      lanes: [],
      stop: [],
      moved: [],
      patienceMs,
    };
    return finished ? idle : advance(db, experiment, idle);
  });
}

/** Releases an experiment's trials, settles those that cannot or need not run, and ends it when none is open. */
export async function nextExperimentStep(ledger: Ledger, experimentId: string): Promise<ExperimentStep> {
  // These read or write much, and so hold the queue only for a batch at a time.
  const regraded = await settleReuse(ledger, experimentId);
  const experiment = await getExperiment(ledger, experimentId);
  await stopSettledArms(ledger, experiment);
  if (experiment.state === 'CANCELLED' || experiment.cancelledArms.length > 0)
    await closeManyTrials(
      ledger,
      { ...selectCancelled(experiment), stage: 'WAITING' },
      { status: 'SKIPPED' },
    );
  const step = await advanceQueue(ledger, experimentId);
  if (step === 'released') return nextExperimentStep(ledger, experimentId);
  if (!step.finished) return { ...step, regraded };
  const { reviewOf, rerunOf, reviews, amendments } = await withExperimentLock(ledger, experimentId, (db) =>
    finish(db, experimentId),
  );
  await passOnWithdrawals(ledger);
  return {
    ...step,
    moved: await listSeekingExperiments(ledger),
    reviewed: [reviewOf ?? [], reviews.length > 0 ? experimentId : []].flat(),
    amended: [rerunOf ?? [], amendments.length > 0 ? experimentId : []].flat(),
  };
}
