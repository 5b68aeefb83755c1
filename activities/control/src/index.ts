import { type ArtifactStore, DamagedObjectError, expectDamage } from '#libs/store/artifacts';
import {
  excludeModel,
  FIRST_REVISION,
  type Ledger,
  nextExperimentStep,
  nextLaneStep,
  nextReviewStep,
  nextRevisionStep,
  nextTrialStep,
  passOnWithdrawals,
  recordAgentProbe,
  recordAttemptEnd,
  recordDamage,
  recordDelivery,
  recordEngineProbe,
  recordFits,
  recordPacket,
  recordRejudgement,
  recordReview,
  recordScore,
  recordServingCheck,
  recordSpeedOutcome,
  recordTaskCheck,
  withdrawAttempt,
  withQueue,
} from '#libs/store/ledger';
import type {
  ArtifactRef,
  AttemptEnd,
  CurrentServing,
  EngineProbe,
  ExperimentStep,
  PacketContent,
  PreflightJob,
  ReviewStep,
  ProbedAgent,
  RevisionStep,
  SpeedOutcome,
  SpeedStep,
  TaskCheck,
  Fit,
  FitJob,
  GradedAttempt,
  LaneStep,
  ModelRef,
  TrialStep,
} from '#libs/core/protocol';
import { emptyOpinion } from '#libs/analysis/review';
import { type FailureKind, type FromNode, reveal, supervised } from '#activities/shared';
import { AttemptAnalyser } from './attempt-analyser.js';
import { withTestResults } from './test-results.js';

const NOTHING_GRADED = { checks: [], rewards: null, rounds: [], ignoredFiles: [], protectedEdits: [] };

/** Each is safe to repeat: Temporal may run it again after it has committed. */
export interface ControlActivities {
  nextExperimentStep(experimentId: string): Promise<ExperimentStep>;
  nextLaneStep: (node: string) => Promise<LaneStep>;
  nextTrialStep: (trialId: string) => Promise<TrialStep>;
  nextRevisionStep(experimentId: string): Promise<RevisionStep>;
  nextReviewStep(experimentId: string): Promise<ReviewStep>;
  recordPacket(packetId: string, content: FromNode<PacketContent>): Promise<void>;
  judgeReview(attemptId: string): Promise<void>;
  recordAgentProbe(job: PreflightJob & { kind: 'agent' }, probed: ProbedAgent): Promise<void>;
  recordTaskCheck(job: PreflightJob & { kind: 'task' }, check: FromNode<TaskCheck>): Promise<void>;
  recordServingCheck(job: PreflightJob & { kind: 'serving' }, serving: CurrentServing | null): Promise<void>;
  /** False if a model is benched, as too large for the node. */
  recordFits(job: FitJob, node: string, fits: Fit[]): Promise<boolean>;
  /** False if the model is benched for it. */
  recordEngineProbe(model: ModelRef, node: string, probe: EngineProbe): Promise<boolean>;
  benchModel(model: ModelRef, node: string, reason: string): Promise<void>;
  recordSpeedOutcome(step: SpeedStep, outcome: SpeedOutcome): Promise<void>;
  /** The attempt did not start. With a reason it never can, and its trial is ERRORED. */
  withdrawAttempt(attemptId: string, reason: string | null): Promise<void>;
  recordAttemptEnd: (attemptId: string, end: AttemptEnd) => Promise<void>;
  recordDelivery: (attemptId: string, artifacts: ArtifactRef[] | null) => Promise<void>;
  auditAndScore(attemptId: string, graded: FromNode<GradedAttempt>): Promise<void>;
  /** Scores it in a later revision. Without a new grade, the last one stands. */
  auditAndRescore(attemptId: string, revision: number, graded: FromNode<GradedAttempt> | null): Promise<void>;
  /** The attempt's trial is ERRORED in this revision, since a file that its score needs is damaged. */
  scoreAsDamaged(attemptId: string, revision: number, cause: string): Promise<void>;
}

function kindOf(error: unknown): FailureKind {
  return error instanceof DamagedObjectError
    ? { type: 'StoredFileDamaged', retry: false }
    : { type: 'LedgerError', retry: true };
}

export function createControlActivities(ledger: Ledger, store: ArtifactStore): ControlActivities {
  const analyser = new AttemptAnalyser(ledger, store);
  return supervised<ControlActivities>(kindOf, {
    nextExperimentStep: (experimentId) => nextExperimentStep(ledger, experimentId),
    nextLaneStep: (node) => nextLaneStep(ledger, node),
    nextTrialStep: (trialId) => nextTrialStep(ledger, trialId),
    async nextRevisionStep(experimentId) {
      const step = await nextRevisionStep(ledger, experimentId);
      if (step.kind !== 'judge') await passOnWithdrawals(ledger);
      return step;
    },
    nextReviewStep: (experimentId) => nextReviewStep(ledger, experimentId),
    recordPacket: (packetId, content) => recordPacket(ledger, packetId, reveal(store.vault, content)),
    async judgeReview(attemptId) {
      const opinion = analyser.review(attemptId).catch((error) => emptyOpinion(expectDamage(error).message));
      await recordReview(ledger, attemptId, await opinion);
    },
    recordAgentProbe: (job, probed) => recordAgentProbe(ledger, job, probed),
    async recordTaskCheck(job, check) {
      // One in the clear is the laxer check of an earlier version, so the next round makes it again.
      if ('concealed' in check) await recordTaskCheck(ledger, job, reveal(store.vault, check));
    },
    recordServingCheck: (job, serving) => recordServingCheck(ledger, job, serving),
    recordFits: (job, node, fits) => recordFits(ledger, job, node, fits),
    recordEngineProbe: (model, node, probe) => recordEngineProbe(ledger, model, node, probe),
    benchModel: (model, node, reason) => withQueue(ledger, (db) => excludeModel(db, model, node, reason)),
    recordSpeedOutcome: (step, outcome) => recordSpeedOutcome(ledger, step, outcome),
    withdrawAttempt: (attemptId, reason) => withdrawAttempt(ledger, attemptId, reason),
    recordAttemptEnd: (attemptId, end) => recordAttemptEnd(ledger, attemptId, end),
    recordDelivery: async (attemptId, artifacts) =>
      recordDelivery(
        ledger,
        attemptId,
        artifacts,
        artifacts && (await analyser.ifUngraded(attemptId, artifacts)),
      ),
    async auditAndScore(attemptId, result) {
      const graded = reveal(store.vault, result);
      const analysis = await analyser.graded(attemptId, graded.grading);
      await recordScore(ledger, attemptId, await withTestResults(store, graded), analysis);
    },
    async auditAndRescore(attemptId, revision, result) {
      const graded = result && reveal(store.vault, result);
      const analysis = await analyser.graded(attemptId, graded?.grading ?? null);
      await recordRejudgement(
        ledger,
        { attemptId, revision },
        graded && (await withTestResults(store, graded)),
        analysis,
      );
    },
    scoreAsDamaged(attemptId, revision, damage) {
      const cause = `${damage} The attempt cannot be scored without it.`;
      if (revision === FIRST_REVISION) return recordDamage(ledger, attemptId, cause);
      const grading = { ...NOTHING_GRADED, grade: 'ERROR' as const, cause };
      return recordRejudgement(ledger, { attemptId, revision }, { grading, artifacts: [] }, null);
    },
  });
}
