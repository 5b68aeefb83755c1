import type { ArtifactStore } from '#libs/artifacts';
import {
  benchModel,
  type Ledger,
  nextExperimentStep,
  nextLaneStep,
  nextTrialStep,
  recordAttemptEnd,
  recordDelivery,
  recordScore,
  withdrawAttempt,
  withQueue,
} from '#libs/ledger';
import type {
  ArtifactRef,
  AttemptEnd,
  ExperimentStep,
  GradedAttempt,
  LaneStep,
  ModelRef,
  TrialStep,
} from '#libs/protocol';
import { supervised } from '#libs/dispatch';
import { auditAttempt } from './judge.js';

/** Each is safe to repeat: Temporal may run it again after it has committed. */
export interface ControlActivities {
  nextExperimentStep(experimentId: string): Promise<ExperimentStep>;
  nextLaneStep(node: string): Promise<LaneStep>;
  nextTrialStep(trialId: string): Promise<TrialStep>;
  benchModel(model: ModelRef, node: string, reason: string): Promise<void>;
  /** The attempt did not start. With a reason it never can, and its trial is ERRORED. */
  withdrawAttempt(attemptId: string, reason: string | null): Promise<void>;
  recordAttemptEnd(attemptId: string, end: AttemptEnd): Promise<void>;
  recordDelivery(attemptId: string, artifacts: ArtifactRef[] | null): Promise<void>;
  auditAndScore(attemptId: string, graded: GradedAttempt): Promise<void>;
}

export function createControlActivities(ledger: Ledger, store: ArtifactStore): ControlActivities {
  return supervised<ControlActivities>(() => ({ type: 'LedgerError', retry: true }), {
    nextExperimentStep: (experimentId) => nextExperimentStep(ledger, experimentId),
    nextLaneStep: (node) => nextLaneStep(ledger, node),
    nextTrialStep: (trialId) => nextTrialStep(ledger, trialId),
    benchModel: (model, node, reason) => withQueue(ledger, (db) => benchModel(db, model, node, reason)),
    withdrawAttempt: (attemptId, reason) => withdrawAttempt(ledger, attemptId, reason),
    recordAttemptEnd: (attemptId, end) => recordAttemptEnd(ledger, attemptId, end),
    recordDelivery: (attemptId, artifacts) => recordDelivery(ledger, attemptId, artifacts),
    async auditAndScore(attemptId, graded) {
      const findings = await auditAttempt(ledger, store, attemptId, graded.grading);
      await recordScore(ledger, attemptId, { ...graded, findings });
    },
  });
}
