// The trials of SWE-bench tasks, which wait for a report from outside.

import { type Evaluated, predictionSetOf } from '#libs/reports/interop';
import type { Evaluation, TrialRef } from '#libs/core/protocol';
import { capabilitiesOf, InputError, nearest } from '#libs/core/spec';
import { batched } from './batched.js';
import {
  type Db,
  FIRST_REVISION,
  type Ledger,
  lockQueue,
  toStorable,
  withExperimentLock,
} from './database.js';
import type { ExperimentRecord } from './experiments.js';
import { listReleasedTrials } from './queue.js';

export interface EvaluationReceipt {
  /** Trials that now get their first grade. */
  graded: TrialRef[];
  /** Trials for which an earlier report said the same. */
  known: number;
  /** Trials for which it said something else. A regrade takes the new verdict. */
  changed: number;
}

const awaitingIn = batched(
  async (db, ids) =>
    await db.openTrial.groupBy({
      by: ['experimentId'],
      where: { experimentId: { in: ids }, awaitsEvaluation: true },
      _count: true,
    }),
  ({ experimentId }) => experimentId,
);

export async function countAwaitingEvaluation(db: Db, experimentId: string): Promise<number> {
  return (await awaitingIn(db, experimentId))[0]?._count ?? 0;
}

/** The first report gives the first grade. A later revision takes the newest. */
export function findEvaluation(db: Db, attemptId: string, revision: number): Promise<Evaluation | null> {
  const orderBy = { id: revision === FIRST_REVISION ? 'asc' : 'desc' } as const;
  return db.evaluation.findFirst({ where: { attemptId }, orderBy, select: { outcome: true, reason: true } });
}

/** All or nothing. */
export function recordEvaluations(
  ledger: Ledger,
  { id: experimentId, spec }: ExperimentRecord,
  results: Evaluated[],
): Promise<EvaluationReceipt> {
  return withExperimentLock(ledger, experimentId, async (db) => {
    const tasks = spec.tasks
      .filter((task) => capabilitiesOf(task).gradedBy === 'evaluator')
      .map(({ name }) => name);
    if (tasks.length === 0) throw InputError.of(experimentId, 'has no SWE-bench task');
    const trials = await db.trial.findMany({
      where: { experimentId, task: { in: tasks } },
      include: { open: true, scores: { where: { revision: FIRST_REVISION } } },
    });
    const byKey = new Map(trials.map((trial) => [`${predictionSetOf(trial)}/${trial.task}`, trial]));
    const sets = new Set(trials.map(predictionSetOf));
    const waited: string[] = [];
    const receipt = { known: 0, changed: 0 };
    for (const { predictions, instance, ...verdict } of results) {
      if (!sets.has(predictions))
        throw InputError.of(
          predictions,
          `names no predictions of this experiment; the nearest is "${nearest(predictions, [...sets])}"`,
        );
      const { id = '', open, scores: [score] = [] } = byKey.get(`${predictions}/${instance}`) ?? {};
      const attemptId = (open ?? score)?.attemptId;
      const earlier = attemptId ? await findEvaluation(db, attemptId, Infinity) : null;
      if (!attemptId || (!earlier && !open?.awaitsEvaluation))
        throw InputError.of(`${predictions}: ${instance}`, 'the farm made no such prediction');
      if (earlier?.outcome !== verdict.outcome)
        await db.evaluation.create({ data: toStorable({ attemptId, ...verdict }) });
      if (earlier) receipt[earlier.outcome === verdict.outcome ? 'known' : 'changed']++;
      else waited.push(id);
    }
    await lockQueue(db);
    await db.openTrial.updateMany({ where: { trialId: { in: waited } }, data: { awaitsEvaluation: false } });
    return { ...receipt, graded: await listReleasedTrials(db, { trialId: { in: waited } }) };
  });
}
