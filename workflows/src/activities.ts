import {
  ActivityCancellationType,
  ActivityFailure,
  type ActivityOptions,
  ApplicationFailure,
  proxyActivities,
  proxyLocalActivities,
} from '@temporalio/workflow';
import type { ControlActivities } from '#activities/control';
import type { NodeActivities } from '#activities/node';
import type { FailureType, Timeouts } from '#libs/protocol/temporal';

// Without a limit on tries or time: an outage of any length must end in the work being done.
function persistent({ heartbeatMs }: Timeouts): ActivityOptions {
  return {
    startToCloseTimeout: '30 days',
    heartbeatTimeout: heartbeatMs,
    retry: { initialInterval: '500 ms', maximumInterval: '10 s' },
  };
}

/** Every trial needs these, and they take milliseconds. A round trip through Temporal costs more than they do. */
const BRIEF = new Set(['nextLaneStep', 'nextTrialStep', 'recordAttemptEnd', 'recordDelivery']);
const ONE_TRY = { startToCloseTimeout: '5 s', retry: { maximumAttempts: 1 } } as const;

/** A brief one is first tried inside the worker. Retried there, it would add to the history throughout an outage. */
export function controlActivities(timeouts: Timeouts): ControlActivities {
  const [local, queued] = [proxyLocalActivities(ONE_TRY), proxyActivities(persistent(timeouts))];
  return new Proxy({} as ControlActivities, {
    get: (_, name: string) =>
      BRIEF.has(name)
        ? (...args: unknown[]): unknown => local[name]?.(...args).catch(() => queued[name]?.(...args))
        : queued[name],
  });
}

/** `summary` labels the call in the Temporal UI. */
export function nodeActivities(
  taskQueue: string,
  timeouts: Timeouts,
  options: ActivityOptions = {},
): NodeActivities {
  return proxyActivities<NodeActivities>({
    ...persistent(timeouts),
    taskQueue,
    cancellationType: ActivityCancellationType.TRY_CANCEL,
    ...options,
  });
}

/** The activity's own failure, if it is of one of these types. Anything else is thrown on. */
export function expectFailure(error: unknown, ...types: FailureType[]): ApplicationFailure {
  const cause = error instanceof ActivityFailure ? error.cause : undefined;
  if (cause instanceof ApplicationFailure && types.some((type) => type === cause.type)) return cause;
  throw error;
}
