import { ApplicationFailure } from '@temporalio/common';
import { AgentUnavailableError } from '#libs/agents';
import { ApiError, isDamage, type NodeClient } from '#libs/client/http';
import { conceal, type Concealed, type FailureKind, supervised } from '#activities/shared';
import { findPodFailure, RefusedSettingError } from '#libs/engines/drivers';
import type {
  ArtifactRef,
  AttemptOutcome,
  CurrentServing,
  EngineProbe,
  FailureType,
  Fit,
  FitQuery,
  GradedAttempt,
  ModelRef,
  PacketContent,
  ProbedAgent,
  ServingQuery,
  SpeedOutcome,
  SpeedStep,
  TaskCheck,
  TaskRef,
} from '#libs/core/protocol';
import { type Logger, messageOf } from '#libs/host/system';
import { ModelLoadError, type Runner } from '#libs/runner/attempts';
import { TaskUnavailableError } from '#libs/tasks/task';

export interface NodeActivities {
  probeAgent(arm: ModelRef & { agent: string }): Promise<ProbedAgent>;
  checkTask(task: TaskRef): Promise<Concealed<TaskCheck>>;
  /** Waits for no slot, but may have to hash a large file. Null if the node has no such engine. */
  identifyServing(query: ServingQuery): Promise<CurrentServing | null>;
  /** Waits for no slot, and loads nothing. */
  fitModels(queries: FitQuery[]): Promise<Fit[]>;
  /** Null if the node has no more work for it, or takes none. */
  warmModel(model: ModelRef): Promise<EngineProbe | null>;
  /**
   * Starts the attempt or reattaches to it. A fault and an interruption are thrown, with the
   * attempt's end as their detail, so that the Temporal UI shows them as failures.
   */
  runAttempt(attemptId: string): Promise<AttemptOutcome>;
  /** Loads the model if need be, and times one request. Asking again joins it. */
  measureSpeed(step: SpeedStep): Promise<SpeedOutcome>;
  stopAttempt(attemptId: string, reason: 'cancel' | 'superseded'): Promise<void>;
  uploadAttempt(attemptId: string): Promise<ArtifactRef[]>;
  gradeAttempt: (attemptId: string, revision: number) => Promise<Concealed<GradedAttempt>>;
  makePacket: (packetId: string) => Promise<Concealed<PacketContent>>;
}

function kindOf(error: unknown): FailureKind {
  if (error instanceof ModelLoadError)
    return { type: findPodFailure(error) ?? 'ModelLoadFailed', retry: false };
  if (error instanceof RefusedSettingError) return { type: 'SettingRefused', retry: false };
  if (error instanceof AgentUnavailableError) return { type: 'AgentUnavailable', retry: false };
  if (error instanceof TaskUnavailableError) return { type: 'TaskUnavailable', retry: false };
  if (isDamage(error)) return { type: 'StoredFileDamaged', retry: false };
  return { type: 'NodeError', retry: true };
}

function fail(type: FailureType, message: string | null, ...details: unknown[]): never {
  throw ApplicationFailure.nonRetryable(message, type, ...details);
}

interface NodeParts {
  name: string;
  runner: Runner;
  api: NodeClient;
  historySecret: string;
  log: Logger;
  /** Tells the API at once what the node has warm and whether it is paused, which its lane then relies on. */
  report: () => Promise<void>;
}

export function createNodeActivities({
  name,
  runner,
  api,
  historySecret,
  log,
  report,
}: NodeParts): NodeActivities {
  /** For work on hidden tests. Its errors may quote them too, unless they are the API's. */
  const concealing = async <Value>(work: Promise<Value>): Promise<Concealed<Value>> => {
    try {
      return conceal(name, historySecret, await work);
    } catch (error) {
      if (error instanceof ApiError) throw error;
      log.warn(messageOf(error));
      const { type, retry } = kindOf(error);
      const message = `The cause may quote hidden tests. It is in the log of node ${name}.`;
      throw ApplicationFailure.create({ message, type, nonRetryable: !retry });
    }
  };
  return supervised<NodeActivities>(kindOf, {
    probeAgent: async (arm) => runner.probeAgent(await api.probeOrder(arm)),
    checkTask: (task) => concealing(runner.checkTask(task)),
    identifyServing: (query) => runner.identifyServing(query),
    fitModels: (queries) => runner.fitModels(queries),
    async warmModel(ref) {
      const order = await api.warmOrder(ref);
      const probe = order && (await runner.warm(order));
      await report();
      return probe;
    },
    async runAttempt(attemptId) {
      const end = await runner.attempt(attemptId);
      if (!end) await report();
      if (end?.ending === 'GUARD_STOP') fail('GuardStop', end.cause, end);
      if (end?.ending === 'ENGINE_FAULT') fail(end.podFailure ?? 'EngineFault', end.cause, end);
      if (end?.ending === 'INTERRUPTED') fail('Interrupted', end.cause, end);
      return end;
    },
    async measureSpeed(step) {
      const outcome = await runner.measureSpeed(step);
      await report();
      return outcome;
    },
    stopAttempt: async (attemptId, reason) => runner.stop(attemptId, reason),
    uploadAttempt: async (attemptId) =>
      (await runner.upload(attemptId)) ??
      fail('EvidenceLost', "The node's spool no longer holds this attempt."),
    gradeAttempt: (attemptId, revision) => concealing(runner.grade(attemptId, revision)),
    makePacket: (packetId) => concealing(runner.makePacket(packetId)),
  });
}
