import { continueAsNew } from '@temporalio/workflow';
import { type ExperimentInput, laneId, nodeQueue } from '#libs/protocol/temporal';
import { controlActivities, nodeActivities } from './activities.js';
import { Alarm, historyIsLong, wake } from './waking.js';

/** Releases an experiment's trials to the lanes, carries out a cancellation, and waits for the end. */
export async function experiment(input: ExperimentInput): Promise<void> {
  const { experimentId, timeouts } = input;
  const control = controlActivities(timeouts);
  const alarm = new Alarm();

  while (!historyIsLong()) {
    const { finished, lanes, stop } = await control.nextExperimentStep(experimentId);
    if (finished) return;
    await Promise.all(lanes.map((node) => wake(laneId(node))));
    // A node that is away is asked again in the next round.
    await Promise.allSettled(
      stop.map(({ attemptId, node }) =>
        nodeActivities(nodeQueue(node), timeouts, { scheduleToCloseTimeout: timeouts.pollMs }).stopAttempt(
          attemptId,
        ),
      ),
    );
    await alarm.wait(timeouts.pollMs);
  }
  await continueAsNew<typeof experiment>(input);
}
