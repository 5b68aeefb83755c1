import {
  ActivityCancellationType,
  ActivityFailure,
  type ActivityOptions,
  ApplicationFailure,
  proxyActivities,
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

export function controlActivities(timeouts: Timeouts): ControlActivities {
  return proxyActivities<ControlActivities>(persistent(timeouts));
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
