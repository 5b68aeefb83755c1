import type { AttemptEnd, FinalStatus, TaskRef, TrialStep } from '#libs/core/protocol';
import { type Arm, capabilitiesOf } from '#libs/core/spec';
import {
  type Disposition,
  decideDisposition,
  interruptionsToExclude,
  isFault,
  type RetryPolicy,
} from './disposition.js';
import { isArmCancelled, type ScheduledExperiment } from './model-work.js';

const ERRORED_TRIALS_TO_EXCLUDE = 3;

export interface AttemptState {
  id: string;
  number: number;
  node: string;
  end: Pick<AttemptEnd, 'ending' | 'cause' | 'byShutdown' | 'wallMs'> | null;
  delivery: { lost: boolean } | null;
  isSuperseded: boolean;
  /** An outside evaluator has reported on it. */
  isEvaluated: boolean;
}

/** A trial that a lane has given to a node. */
export interface TrialSnapshot {
  experiment: ScheduledExperiment & { reviewOf: string | null };
  arm: Arm;
  task: TaskRef;
  node: string;
  /** The one attempt that may give it a result. */
  attemptId: string | null;
  /** Oldest first. */
  attempts: AttemptState[];
}

export interface TrialVerdict {
  status: FinalStatus;
  attemptId?: string;
  reason?: string | null;
  /** It is SKIPPED because `stopEarly` has no need of it. */
  stopped?: boolean;
}

export type TrialDecision =
  /** The ledger stays as it is. */
  | { kind: 'continue'; step: TrialStep }
  | { kind: 'start-attempt'; number: number; afterFault: boolean }
  /** With a reason, the model is first excluded from the node. */
  | { kind: 'requeue'; exclusionReason?: string }
  | { kind: 'await-evaluation' }
  | { kind: 'close'; verdict: TrialVerdict }
  /** Faults have used up its retries, which counts against the model on this node. */
  | { kind: 'give-up'; verdict: TrialVerdict; cause: string | null };

/** What follows this attempt. Later ones can only be replacements that never started. */
export function decideAfterAttempt(
  attemptId: string,
  attempts: AttemptState[],
  policy: RetryPolicy,
): Disposition {
  const ended = attempts
    .slice(0, attempts.findIndex(({ id }) => id === attemptId) + 1)
    .flatMap(({ node, end, delivery, isSuperseded }) => {
      if (!end || isSuperseded) return [];
      const ending = delivery?.lost ? 'INTERRUPTED' : end.ending;
      return [{ node, ending, byShutdown: end.byShutdown, agentRan: end.wallMs !== null }];
    });
  return decideDisposition(ended, policy);
}

function decideStart({ experiment, arm, node, attempts }: TrialSnapshot): TrialDecision {
  const isExcluded = experiment.exclusions.some((one) => one.model === arm.model && one.node === node);
  if (experiment.state !== 'RUNNING' || isExcluded || isArmCancelled(experiment, arm))
    return { kind: 'requeue' };
  const last = attempts.at(-1);
  return { kind: 'start-attempt', number: (last?.number ?? 0) + 1, afterFault: isFault(last?.end?.ending) };
}

function decideGrading(
  { experiment, task, node }: TrialSnapshot,
  { id: attemptId, isEvaluated }: AttemptState,
): TrialDecision {
  if (experiment.reviewOf) return { kind: 'continue', step: { kind: 'judge-review', attemptId } };
  if (capabilitiesOf(task).gradedBy === 'evaluator' && !isEvaluated) return { kind: 'await-evaluation' };
  return { kind: 'continue', step: { kind: 'grade', attemptId, node, inImage: isGradedInImage(task) } };
}

export function decideTrialStep(trial: TrialSnapshot): TrialDecision {
  const { experiment, node, attempts } = trial;
  const current = attempts.find(({ id }) => id === trial.attemptId);
  if (!current) return decideStart(trial);
  const { id: attemptId, number, end, delivery } = current;
  if (!end) return { kind: 'continue', step: { kind: 'run', attemptId, node, number, afterFault: false } };
  if (!delivery) return { kind: 'continue', step: { kind: 'upload', attemptId, node } };

  switch (decideAfterAttempt(attemptId, attempts, experiment.spec)) {
    case 'grade':
      return decideGrading(trial, current);
    case 'retry':
      return decideStart(trial);
    case 'skipped':
      return { kind: 'close', verdict: { status: 'SKIPPED' } };
    case 'errored': {
      const tries = experiment.spec.retries + 1;
      const reason = `Faults ended ${tries === 1 ? 'its attempt' : `${tries} attempts`}. ${end.cause}`;
      return { kind: 'give-up', verdict: { status: 'ERRORED', attemptId, reason }, cause: end.cause };
    }
    case 'exclude':
      return {
        kind: 'requeue',
        exclusionReason: `${interruptionsToExclude(experiment.spec)} attempts in a row were interrupted. ${end.cause ?? 'Its evidence was lost.'}`,
      };
  }
}

/** Why a model is excluded from a node on which the farm has given up this many trials in a row. Null if it is not. */
export function decideExclusion(erroredInARow: number, cause: string | null): string | null {
  return erroredInARow < ERRORED_TRIALS_TO_EXCLUDE
    ? null
    : `${ERRORED_TRIALS_TO_EXCLUDE} trials in a row used up their retries. ${cause}`;
}

/** An evaluator's verdict is only read, which needs no container. */
export function isGradedInImage(task: TaskRef): boolean {
  return task.inImage && capabilitiesOf(task).gradedBy !== 'evaluator';
}
