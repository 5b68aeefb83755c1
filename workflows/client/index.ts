import { randomUUID } from 'node:crypto';
import { status } from '@grpc/grpc-js';
import {
  Client,
  Connection,
  type ConnectionOptions,
  isGrpcServiceError,
  WorkflowExecutionAlreadyStartedError,
  type WorkflowStartOptions,
} from '@temporalio/client';
import {
  type AttemptRef,
  CONTROL_QUEUE,
  type CurrentServing,
  type Fit,
  type FitQuery,
  laneId,
  regradeId,
  reviewWorkflowId,
  SEARCH_ATTRIBUTES,
  type SearchAttribute,
  searchAttributes,
  buildSearchValues,
  type ServingQuery,
  type Timeouts,
  type TrialRef,
  WAKE_SIGNAL,
  WORKFLOW_SUMMARIES,
} from '#libs/core/protocol';
import type { TemporalSettings } from '#libs/host/settings';
import { readTemporalTarget, type TemporalTarget, unlessAborted } from '#libs/host/system';
import type * as workflows from '../src/index.js';

const CALL_DEADLINE_MS = 5000;
/** In this time a question that has timed out ends by itself, if the controller is up. */
const QUESTION_GRACE_MS = 1000;
const KEYWORD_TYPE = 2;
const OPERATORS_ONLY = [status.PERMISSION_DENIED, status.UNIMPLEMENTED];

type SearchValues = Partial<Record<SearchAttribute, string>>;
type WorkflowType = keyof typeof workflows;
type Start = WorkflowStartOptions & { type: WorkflowType };
type InputOf<Type extends WorkflowType> = Omit<Parameters<(typeof workflows)[Type]>[0], 'timeouts'>;

/** It connects at the first call. */
export function openConnection(
  { address, namespace, tls = false, apiKey }: TemporalTarget,
  more: ConnectionOptions = {},
): Connection {
  const channelArgs = { 'grpc.max_reconnect_backoff_ms': 2000 };
  return Connection.lazy({
    address,
    tls,
    apiKey,
    metadata: { 'temporal-namespace': namespace },
    channelArgs,
    ...more,
  });
}

/** Starts and wakes workflows from outside. Each call is safe to repeat. */
export class Dispatcher {
  readonly target: TemporalTarget;
  readonly namespace: string;
  private readonly timeouts: Timeouts;
  private readonly connection: Connection;
  private readonly client: Client;

  constructor(settings: TemporalSettings) {
    this.target = readTemporalTarget(settings);
    this.namespace = this.target.namespace;
    this.timeouts = settings.TRIALFARM_TIMEOUTS;
    this.connection = openConnection(this.target);
    this.client = new Client({ connection: this.connection, namespace: this.namespace });
  }

  /** A hosted Temporal lets only its operator do so. If they are missing there, it says so when a workflow starts. */
  async registerSearchAttributes(): Promise<void> {
    await this.addSearchAttributes().catch((error: unknown) => {
      if (!isGrpcServiceError(error) || !OPERATORS_ONLY.includes(error.code)) throw error;
    });
  }

  private async addSearchAttributes(): Promise<void> {
    const { namespace } = this;
    const { operatorService } = this.connection;
    const { customAttributes } = await this.inTime(() => operatorService.listSearchAttributes({ namespace }));
    const missing = SEARCH_ATTRIBUTES.filter((name) => !(name in customAttributes));
    if (missing.length === 0) return;
    const types = Object.fromEntries(missing.map((name) => [name, KEYWORD_TYPE] as const));
    await this.inTime(() => operatorService.addSearchAttributes({ namespace, searchAttributes: types }));
  }

  wakeExperiment(experimentId: string): Promise<void> {
    return this.wake(
      this.describe('experiment', experimentId, { experimentId }, { Experiment: experimentId }),
    );
  }

  wakeRegrade(experimentId: string): Promise<void> {
    return this.wake(
      this.describe('regrade', regradeId(experimentId), { experimentId }, { Experiment: experimentId }),
    );
  }

  wakeReview(experimentId: string): Promise<void> {
    const id = reviewWorkflowId(experimentId);
    return this.wake(this.describe('review', id, { experimentId }, { Experiment: experimentId }));
  }

  wakeLane(node: string): Promise<void> {
    return this.wake(this.describe('lane', laneId(node), { node }, { Node: node }));
  }

  startTrial(trial: TrialRef): Promise<void> {
    return this.start(this.describe('trial', trial.trialId, { trial }, buildSearchValues(trial)));
  }

  wakeTrial(trial: TrialRef): Promise<void> {
    return this.wake(this.describe('trial', trial.trialId, { trial }, buildSearchValues(trial)));
  }

  startSalvage(trialId: string, { attemptId, node }: AttemptRef): Promise<void> {
    const id = `${trialId}/superseded/${attemptId}`;
    return this.start(this.describe('salvage', id, { attemptId, node }, { Node: node }));
  }

  /** Null if the node has no such engine, or if it or Temporal does not answer in time. */
  askServing(node: string, query: ServingQuery, timeoutMs: number): Promise<CurrentServing | null> {
    return this.ask('serving', node, query, timeoutMs);
  }

  /** Null if the node does not answer in time. */
  askFit(node: string, queries: FitQuery[], timeoutMs: number): Promise<Fit[] | null> {
    return this.ask('fit', node, queries, timeoutMs);
  }

  private async ask<Answer>(
    question: 'serving' | 'fit',
    node: string,
    query: ServingQuery | FitQuery[],
    timeoutMs: number,
  ): Promise<Answer | null> {
    if (timeoutMs < 1) return null;
    const input = { node, query, timeoutMs: Math.floor(timeoutMs) };
    const id = `${question}/${node}/${randomUUID()}`;
    const { type, ...options } = this.describe(question, id, input as InputOf<typeof question>, {
      Node: node,
    });
    const late = AbortSignal.timeout(input.timeoutMs);
    const answer = this.connection.withAbortSignal(late, () =>
      this.client.workflow.execute<(input: unknown) => Promise<Answer | null>>(type, {
        ...options,
        args: options.args as [unknown],
        workflowExecutionTimeout: input.timeoutMs + QUESTION_GRACE_MS,
      }),
    );
    // The client does not heed the signal while it connects, or waits to try again.
    return unlessAborted(answer, late).catch(() => null);
  }

  private describe<Type extends WorkflowType>(
    type: Type,
    workflowId: string,
    input: InputOf<Type>,
    values: SearchValues,
  ): Start {
    return {
      type,
      workflowId,
      taskQueue: CONTROL_QUEUE,
      args: [{ ...input, timeouts: this.timeouts }],
      staticSummary: WORKFLOW_SUMMARIES[type],
      typedSearchAttributes: searchAttributes(values),
    };
  }

  private async start({ type, ...options }: Start): Promise<void> {
    await this.inTime(() => this.client.workflow.start(type, options)).catch((error: unknown) => {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    });
  }

  private async wake({ type, ...options }: Start): Promise<void> {
    await this.inTime(() => this.client.workflow.signalWithStart(type, { ...options, signal: WAKE_SIGNAL }));
  }

  private inTime<T>(call: () => Promise<T>): Promise<T> {
    return this.connection.withDeadline(Date.now() + CALL_DEADLINE_MS, call);
  }
}
