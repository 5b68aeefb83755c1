import { CancellationScope, sleep } from '@temporalio/workflow';
import type { TrialStep } from '#libs/core/protocol';
import { laneId, type TrialInput } from '#libs/core/temporal';
import { briefActivities, controlActivities, expectFailure } from './activities.js';
import { deliver, runToEnd } from './attempt.js';
import { grade } from './grade.js';
import { WakeSignal, wake } from './wake-signal.js';

type WorkStep = Exclude<TrialStep, { kind: 'done' }>;

async function run(step: TrialStep & { kind: 'run' }, { trial: ref, timeouts }: TrialInput): Promise<void> {
  const { attemptId, node, number, afterFault } = step;
  const control = controlActivities(timeouts);
  if (afterFault) await sleep(timeouts.retryPauseMs, { summary: 'Pause before the retry' });
  try {
    const end = await runToEnd(step, timeouts, `Attempt ${number} on ${node}`);
    await (end
      ? briefActivities(timeouts).recordAttemptEnd(attemptId, end)
      : control.withdrawAttempt(attemptId, null));
  } catch (error) {
    const { type, message } = expectFailure(
      error,
      'AgentUnavailable',
      'TaskUnavailable',
      'SettingRefused',
      'StoredFileDamaged',
    );
    if (type === 'SettingRefused') await control.benchModel(ref, node, message);
    await control.withdrawAttempt(attemptId, type === 'SettingRefused' ? null : message);
  }
  await wake(laneId(node));
}

async function perform(step: WorkStep, input: TrialInput): Promise<void> {
  const { timeouts } = input;
  switch (step.kind) {
    case 'run':
      return run(step, input);
    case 'upload':
      return deliver(step, timeouts);
    case 'judge-review':
      return controlActivities(timeouts).judgeReview(step.attemptId);
    case 'grade':
      return grade(step, timeouts);
  }
}

/** Performs the step, unless the ledger gives the trial to another node meanwhile. That only detaches us. */
async function follow(step: WorkStep, input: TrialInput, wakeSignal: WakeSignal): Promise<void> {
  const scope = new CancellationScope();
  const work = scope.run(() => perform(step, input));
  while (await wakeSignal.comesBefore(work)) {
    const now = await briefActivities(input.timeouts).nextTrialStep(input.trial.trialId);
    if (now.kind === 'done' || now.attemptId !== step.attemptId) return scope.cancel();
  }
  await work;
}

/**
 * Takes one trial through attempt, upload, grade and score. It keeps no state of its own: each step
 * comes from the ledger. A retry is a new attempt, so that it shows in the history.
 */
export async function trial(input: TrialInput): Promise<string> {
  const { trial: ref, timeouts } = input;
  const wakeSignal = new WakeSignal();
  for (;;) {
    const step = await briefActivities(timeouts).nextTrialStep(ref.trialId);
    if (step.kind === 'done') {
      if (step.wakeExperiment) await wake(ref.experimentId);
      return step.outcome;
    }
    await follow(step, input, wakeSignal);
  }
}
