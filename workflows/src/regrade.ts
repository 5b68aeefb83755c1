import { continueAsNew } from '@temporalio/workflow';
import type { GradingJob } from '#libs/core/protocol';
import { type ExperimentInput, gradeQueue } from '#libs/core/temporal';
import { controlActivities, nodeActivities } from './activities.js';
import { findDamage } from './grade.js';
import { WakeSignal, historyIsLong } from './wake-signal.js';

/** Makes a revision for each of an experiment's amendments, in order. It needs no model. */
export async function regrade(input: ExperimentInput): Promise<void> {
  const { experimentId, timeouts } = input;
  const control = controlActivities(timeouts);
  const wakeSignal = new WakeSignal();

  while (!historyIsLong(timeouts)) {
    const step = await control.nextRevisionStep(experimentId);
    // A signal during that step may tell of an amendment that it did not see.
    if (step.kind === 'done' && !wakeSignal.isRaised) return;
    if (step.kind === 'done' || step.kind === 'wait') await wakeSignal.wait(timeouts.pollMs);
    if (step.kind !== 'judge') continue;
    const judge = async ({ attemptId, inImage }: GradingJob): Promise<void> =>
      control.auditAndRescore(
        attemptId,
        step.revision,
        step.regrade
          ? await nodeActivities(gradeQueue(inImage), timeouts).gradeAttempt(attemptId, step.revision)
          : null,
      );
    const judgeOrFlag = async (job: GradingJob): Promise<void> => {
      const damage = await findDamage(judge(job));
      if (damage !== null) await control.scoreAsDamaged(job.attemptId, step.revision, damage);
    };
    await Promise.all(step.jobs.map(judgeOrFlag));
  }
  await continueAsNew<typeof regrade>(input);
}
