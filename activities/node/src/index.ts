import { ApplicationFailure } from '@temporalio/common';
import { AgentUnavailableError } from '#libs/agents';
import type { NodeClient } from '#libs/client';
import { type FailureKind, supervised } from '#libs/dispatch';
import { RefusedSettingError } from '#libs/engines';
import type { ArtifactRef, AttemptOutcome, FailureType, GradedAttempt, ModelRef } from '#libs/protocol';
import { ModelLoadError, type Runner } from '#libs/runner';

export interface NodeActivities {
  warmModel(model: ModelRef): Promise<void>;
  /**
   * Starts the attempt or reattaches to it. A fault and an interruption are thrown, with the
   * attempt's end as their detail, so that the Temporal UI shows them as failures.
   */
  runAttempt(attemptId: string): Promise<AttemptOutcome>;
  stopAttempt(attemptId: string, reason: 'cancel' | 'superseded'): Promise<void>;
  uploadAttempt(attemptId: string): Promise<ArtifactRef[]>;
  gradeAttempt: (attemptId: string) => Promise<GradedAttempt>;
}

function kindOf(error: unknown): FailureKind {
  if (error instanceof ModelLoadError) return { type: 'ModelLoadFailed', retry: false };
  if (error instanceof RefusedSettingError) return { type: 'SettingRefused', retry: false };
  if (error instanceof AgentUnavailableError) return { type: 'AgentUnavailable', retry: false };
  return { type: 'NodeError', retry: true };
}

function fail(type: FailureType, message: string | null, ...details: unknown[]): never {
  throw ApplicationFailure.nonRetryable(message, type, ...details);
}

/** `report` tells the API at once what the node has warm and whether it is paused, which its lane then relies on. */
export function createNodeActivities(
  runner: Runner,
  api: NodeClient,
  report: () => Promise<void>,
): NodeActivities {
  return supervised<NodeActivities>(kindOf, {
    async warmModel(ref) {
      const model = await api.model(ref);
      if (model) await runner.warm(model);
      await report();
    },
    async runAttempt(attemptId) {
      const end = await runner.attempt(attemptId);
      if (!end) await report();
      if (end?.ending === 'GUARD_STOP') fail('GuardStop', end.cause, end);
      if (end?.ending === 'ENGINE_FAULT') fail('EngineFault', end.cause, end);
      if (end?.ending === 'INTERRUPTED') fail('Interrupted', end.cause, end);
      return end;
    },
    stopAttempt: async (attemptId, reason) => runner.stop(attemptId, reason),
    uploadAttempt: async (attemptId) =>
      (await runner.upload(attemptId)) ??
      fail('EvidenceLost', "The node's spool no longer holds this attempt."),
    gradeAttempt: (attemptId) => runner.grade(attemptId),
  });
}
