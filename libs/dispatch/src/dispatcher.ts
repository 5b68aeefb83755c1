import { Client, Connection, WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import {
  CONTROL_QUEUE,
  DEFAULT_TIMEOUTS,
  type ExperimentInput,
  laneId,
  type LaneInput,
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

/** Starts and wakes workflows from outside. Each call is safe to repeat. */
export class Dispatcher {
  private readonly connection: Connection;
  private readonly client: Client;

  constructor(private readonly settings: TemporalSettings) {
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

  wakeLane(node: string): Promise<void> {
    const input: LaneInput = { node, timeouts: this.settings.timeouts };
    return this.wake('lane', laneId(node), input, { Node: node });
  }

  async startTrial(trial: TrialRef): Promise<void> {
    const input: TrialInput = { trial, timeouts: this.settings.timeouts };
    const options = { workflowId: trial.trialId, taskQueue: CONTROL_QUEUE, args: [input] };
    const typedSearchAttributes = searchAttributes(searchValuesOf(trial));
    await this.inTime(() => this.client.workflow.start('trial', { ...options, typedSearchAttributes })).catch(
      (error: unknown) => {
        if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
      },
    );
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  private async wake(
    type: string,
    workflowId: string,
    input: object,
    searchValues: Partial<Record<SearchAttribute, string>>,
  ): Promise<void> {
    const options = {
      workflowId,
      taskQueue: CONTROL_QUEUE,
      args: [input],
      signal: WAKE_SIGNAL,
      signalArgs: [],
    };
    const typedSearchAttributes = searchAttributes(searchValues);
    await this.inTime(() =>
      this.client.workflow.signalWithStart(type, { ...options, typedSearchAttributes }),
    );
  }

  private inTime<T>(call: () => Promise<T>): Promise<T> {
    return this.connection.withDeadline(Date.now() + CALL_DEADLINE_MS, call);
  }
}
