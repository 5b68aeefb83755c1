import { ApplicationFailure } from '@temporalio/common';
import { AgentUnavailableError } from '#libs/agents';
import type { NodeClient } from '#libs/client';
import { type FailureKind, supervised } from '#libs/dispatch';
import type { ArtifactRef, AttemptOutcome, FailureType, GradedAttempt, ModelRef } from '#libs/protocol';
import { ModelLoadError, type Runner } from '#libs/runner';

export interface NodeActivities {
  warmModel(model: ModelRef): Promise<void>;
  /**
   * Starts the attempt or reattaches to it. An engine fault and an interruption are thrown, with the
   * attempt's end as their detail, so that the Temporal UI shows them as failures.
   */
  runAttempt(attemptId: string): Promise<AttemptOutcome>;
  stopAttempt(attemptId: string): Promise<void>;
  uploadAttempt(attemptId: string): Promise<ArtifactRef[]>;
  gradeAttempt: (attemptId: string) => Promise<GradedAttempt>;
}

function kindOf(error: unknown): FailureKind {
  if (error instanceof ModelLoadError) return { type: 'ModelLoadFailed', retry: false };
  if (error instanceof AgentUnavailableError) return { type: 'AgentUnavailable', retry: false };
  return { type: 'NodeError', retry: true };
}

function fail(type: FailureType, message: string | null, ...details: unknown[]): never {
  throw ApplicationFailure.nonRetryable(message, type, ...details);
}

/** `report` tells the API at once what the node has warm, which its lane then relies on. */
export function createNodeActivities(
  runner: Runner,
  api: NodeClient,
  report: () => Promise<void>,
): NodeActivities {
  return supervised<NodeActivities>(kindOf, {
    async warmModel(model) {
      await runner.warm(await api.model(model));
      await report();
    },
    async runAttempt(attemptId) {
      const end = await runner.attempt(attemptId);
      if (end?.ending === 'ENGINE_FAULT') fail('EngineFault', end.cause, end);
      if (end?.ending === 'INTERRUPTED') fail('Interrupted', end.cause, end);
      return end;
    },
    stopAttempt: async (attemptId) => runner.stop(attemptId),
    uploadAttempt: async (attemptId) =>
      (await runner.upload(attemptId)) ??
      fail('EvidenceLost', "The node's spool no longer holds this attempt."),
    gradeAttempt: (attemptId) => runner.grade(attemptId),
  });
}
