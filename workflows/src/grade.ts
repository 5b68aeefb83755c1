import { isCancellation } from '@temporalio/workflow';
import type { TrialStep } from '#libs/core/protocol';
import { gradeQueue, nodeQueue, type Timeouts } from '#libs/core/temporal';
import { controlActivities, expectFailure, nodeActivities } from './activities.js';

const FIRST_REVISION = 1;
/** Long enough for a node's restart. One that stays away must not keep the experiment open. */
const MENDING = { summary: 'Mend the store from the spool', scheduleToStartTimeout: '5 min' } as const;

/** Null if the work went through, or else the sentence that names the stored file at which it failed. */
export function findDamage(work: Promise<void>): Promise<string | null> {
  return work.then(
    () => null,
    (error: unknown) => expectFailure(error, 'StoredFileDamaged').message,
  );
}

/** Gives a delivered attempt its score. Evidence that the store has damaged is first sent again from the spool. */
export async function grade(
  { attemptId, node, inImage }: TrialStep & { kind: 'grade' },
  timeouts: Timeouts,
): Promise<void> {
  const control = controlActivities(timeouts);
  const score = async (): Promise<void> =>
    control.auditAndScore(
      attemptId,
      await nodeActivities(gradeQueue(inImage), timeouts).gradeAttempt(attemptId, FIRST_REVISION),
    );
  if ((await findDamage(score())) === null) return;
  if (node)
    await nodeActivities(nodeQueue(node), timeouts, MENDING)
      .uploadAttempt(attemptId)
      .catch((error: unknown) => {
        if (isCancellation(error)) throw error;
      });
  const damage = await findDamage(score());
  if (damage !== null) await control.scoreAsDamaged(attemptId, FIRST_REVISION, damage);
}
