import { sleep } from '@temporalio/workflow';
import type { AttemptEnd, TrialStep } from '#libs/protocol';
import { GRADE_QUEUE, laneId, nodeQueue, type Timeouts, type TrialInput } from '#libs/protocol/temporal';
import { controlActivities, expectFailure, nodeActivities } from './activities.js';
import { wake } from './waking.js';

async function run(
  { attemptId, node, number, afterFault }: TrialStep & { kind: 'run' },
  timeouts: Timeouts,
): Promise<void> {
  const control = controlActivities(timeouts);
  if (afterFault) await sleep(timeouts.retryPauseMs, { summary: 'Pause before the retry' });
  const summary = `Attempt ${number} on ${node}`;
  let end: AttemptEnd | null;
  try {
    end = await nodeActivities(nodeQueue(node), timeouts, { summary }).runAttempt(attemptId);
  } catch (error) {
    const failure = expectFailure(error, 'EngineFault', 'Interrupted', 'AgentUnavailable');
    if (failure.type === 'AgentUnavailable') return control.withdrawAttempt(attemptId, failure.message);
    end = failure.details?.[0] as AttemptEnd;
  }
  await (end ? control.recordAttemptEnd(attemptId, end) : control.withdrawAttempt(attemptId, null));
}

async function upload(
  { attemptId, node }: TrialStep & { kind: 'upload' },
  timeouts: Timeouts,
): Promise<void> {
  const artifacts = await nodeActivities(nodeQueue(node), timeouts)
    .uploadAttempt(attemptId)
    .catch((error: unknown) => {
      expectFailure(error, 'EvidenceLost');
      return null;
    });
  await controlActivities(timeouts).recordDelivery(attemptId, artifacts);
}

/**
 * Takes one trial through attempt, upload, grade and score. It keeps no state of its own: each step
 * comes from the ledger. A retry is a new attempt, so that it shows in the history.
 */
export async function trial({ trial: ref, timeouts }: TrialInput): Promise<string> {
  const control = controlActivities(timeouts);
  for (;;) {
    const step = await control.nextTrialStep(ref.trialId);
    switch (step.kind) {
      case 'run':
        await run(step, timeouts);
        await wake(laneId(step.node));
        break;
      case 'upload':
        await upload(step, timeouts);
        break;
      case 'grade':
        await control.auditAndScore(
          step.attemptId,
          await nodeActivities(GRADE_QUEUE, timeouts).gradeAttempt(step.attemptId),
        );
        break;
      case 'done':
        if (step.wakeExperiment) await wake(ref.experimentId);
        return step.outcome;
    }
  }
}
