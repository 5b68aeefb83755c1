import {
  type CheckResult,
  type Grade,
  type Grading,
  isFullReward,
  type Rewards,
  type StepVerdict,
  type Verdict,
} from '#libs/protocol';

function checkOf(
  name: string,
  tier: CheckResult['tier'],
  problem: string | null | undefined,
  rewards: Rewards | null,
): CheckResult {
  const reason =
    problem ?? (isFullReward(rewards) ? null : `its rewards are ${JSON.stringify(rewards).slice(0, 300)}`);
  return { name, tier, visible: false, passed: reason === null, reason, exitCode: null };
}

/** A step that gave no result, or never ran, cannot lead to a pass, although Harbor leaves it out of the mean. */
export function gradingOf({ steps, skipped, rewards, isTaskBroken }: Verdict): Grading {
  const error = steps.find((step) => step.error)?.error?.message;
  const overall = checkOf(
    'reward',
    'core',
    error ?? (skipped.length > 0 ? 'not every step ran' : null),
    rewards,
  );
  const gradeOf = ({ passed }: CheckResult, isError: boolean): Grade =>
    passed ? 'PASS' : isError && isTaskBroken ? 'ERROR' : 'FAIL';
  const stepCheck = (step: StepVerdict): CheckResult =>
    checkOf(step.name ?? 'reward', 'info', step.error?.message, step.rewards);
  const named = steps.filter(({ name }) => name !== null);
  return {
    grade: gradeOf(overall, error !== undefined),
    cause: (isTaskBroken && error) || null,
    checks: [
      overall,
      ...named.map(stepCheck),
      ...skipped.flatMap((name) => (name ? checkOf(name, 'info', 'it did not run', null) : [])),
    ],
    rewards,
    rounds: named.map((step, index) => ({
      ...{ number: index + 1, stage: step.name, feedback: false, rewards: step.rewards },
      ...{ grade: gradeOf(stepCheck(step), step.error !== null), checks: [stepCheck(step)] },
    })),
    ignoredFiles: [],
    protectedEdits: [],
  };
}
