import {
  Client,
  Connection,
  WorkflowExecutionAlreadyStartedError,
  type WorkflowStartOptions,
} from '@temporalio/client';
import {
  type AttemptRef,
  CONTROL_QUEUE,
  DEFAULT_TIMEOUTS,
  type ExperimentInput,
  type JoinFile,
  laneId,
  type LaneInput,
  regradeId,
  reviewWorkflowId,
  type SalvageInput,
  SEARCH_ATTRIBUTES,
  type SearchAttribute,
  searchAttributes,
  searchValuesOf,
  type Timeouts,
  type TrialInput,
  type TrialRef,
  WAKE_SIGNAL,
} from '#libs/protocol';
import { requiredSetting } from '#libs/system';

const CALL_DEADLINE_MS = 5000;
const KEYWORD_TYPE = 2;

export interface TemporalSettings {
  address: string;
  namespace: string;
  timeouts: Timeouts;
  /** For a node on another machine: the PEM texts of its join file. */
  tls?: JoinFile['tls'];
}

export function temporalSettingsFromEnvironment(
  address: string = requiredSetting('TRIALFARM_TEMPORAL_ADDRESS'),
): TemporalSettings {
  const { TRIALFARM_TEMPORAL_NAMESPACE: namespace, TRIALFARM_TIMEOUTS: timeouts } = process.env;
  return {
    address,
    namespace: namespace || 'default',
    timeouts: { ...DEFAULT_TIMEOUTS, ...(JSON.parse(timeouts || '{}') as Partial<Timeouts>) },
  };
}

type SearchValues = Partial<Record<SearchAttribute, string>>;

function startOptions(workflowId: string, input: object, values: SearchValues): WorkflowStartOptions {
  return {
    workflowId,
    taskQueue: CONTROL_QUEUE,
    args: [input],
    typedSearchAttributes: searchAttributes(values),
  };
}

/** Starts and wakes workflows from outside. Each call is safe to repeat. */
export class Dispatcher {
  private readonly connection: Connection;
  private readonly client: Client;

  constructor(readonly settings: TemporalSettings) {
    this.connection = Connection.lazy({
      address: settings.address,
      channelArgs: { 'grpc.max_reconnect_backoff_ms': 2000 },
    });
    this.client = new Client({ connection: this.connection, namespace: settings.namespace });
  }

  async registerSearchAttributes(): Promise<void> {
    const { namespace } = this.settings;
    const { operatorService } = this.connection;
    const { customAttributes } = await this.inTime(() => operatorService.listSearchAttributes({ namespace }));
    const missing = SEARCH_ATTRIBUTES.filter((name) => !(name in customAttributes));
    if (missing.length === 0) return;
    const types = Object.fromEntries(missing.map((name) => [name, KEYWORD_TYPE] as const));
    await this.inTime(() => operatorService.addSearchAttributes({ namespace, searchAttributes: types }));
  }

  wakeExperiment(experimentId: string): Promise<void> {
    const input: ExperimentInput = { experimentId, timeouts: this.settings.timeouts };
    return this.wake('experiment', experimentId, input, { Experiment: experimentId });
  }

  wakeRegrade(experimentId: string): Promise<void> {
    const input: ExperimentInput = { experimentId, timeouts: this.settings.timeouts };
    return this.wake('regrade', regradeId(experimentId), input, { Experiment: experimentId });
  }

  wakeReview(experimentId: string): Promise<void> {
    const input: ExperimentInput = { experimentId, timeouts: this.settings.timeouts };
    return this.wake('review', reviewWorkflowId(experimentId), input, { Experiment: experimentId });
  }

  wakeLane(node: string): Promise<void> {
    const input: LaneInput = { node, timeouts: this.settings.timeouts };
    return this.wake('lane', laneId(node), input, { Node: node });
  }

  startTrial(trial: TrialRef): Promise<void> {
    const input: TrialInput = { trial, timeouts: this.settings.timeouts };
    return this.start('trial', trial.trialId, input, searchValuesOf(trial));
  }

  wakeTrial(trial: TrialRef): Promise<void> {
    const input: TrialInput = { trial, timeouts: this.settings.timeouts };
    return this.wake('trial', trial.trialId, input, searchValuesOf(trial));
  }

  startSalvage(trialId: string, { attemptId, node }: AttemptRef): Promise<void> {
    const input: SalvageInput = { attemptId, node, timeouts: this.settings.timeouts };
    return this.start('salvage', `${trialId}/superseded/${attemptId}`, input, { Node: node });
  }

  private async start(type: string, workflowId: string, input: object, values: SearchValues): Promise<void> {
    await this.inTime(() => this.client.workflow.start(type, startOptions(workflowId, input, values))).catch(
      (error: unknown) => {
        if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
      },
    );
  }

  private async wake(type: string, workflowId: string, input: object, values: SearchValues): Promise<void> {
    const options = { ...startOptions(workflowId, input, values), signal: WAKE_SIGNAL, signalArgs: [] };
    await this.inTime(() => this.client.workflow.signalWithStart(type, options));
  }

  private inTime<T>(call: () => Promise<T>): Promise<T> {
    return this.connection.withDeadline(Date.now() + CALL_DEADLINE_MS, call);
  }
}
