import { fields } from '#libs/client/graphql';
import { count, duration, plural } from '#libs/reports/words';
import type { Plan } from '#libs/scheduling/plan';

export const PLANNED_SAVINGS = {
  ...fields('trials', 'toRun', 'expectedMs'),
  reuse: fields('isOn', 'trials', 'regraded', 'awaited', 'weightsUnverified', 'savedMs'),
  stopping: fields('ifAlike', 'ifApart'),
  timings: fields('model', 'measuredTrials', 'sameTasks', 'unmeasuredAgents', 'speedKnownOn'),
};

type PlannedSavings = Pick<Plan, keyof typeof PLANNED_SAVINGS>;

/** What has never run counts at the wall limit. */
function describeTime({ timings }: PlannedSavings, ms: number): string {
  return `${timings.some(({ unmeasuredAgents, speedKnownOn }) => unmeasuredAgents.length > 0 && speedKnownOn.length === 0) ? 'up to' : 'about'} ${duration(ms)}`;
}

export function describePlannedReuse(plan: PlannedSavings): string[] {
  const { reuse, toRun, expectedMs } = plan;
  if (!reuse || (!reuse.isOn && reuse.trials === 0)) return [];
  const { isOn, trials, regraded, awaited, weightsUnverified, savedMs } = reuse;
  if (!isOn) {
    const time = savedMs > 0 ? `, and save ${duration(savedMs)}` : '';
    return [`With --reuse, ${count(trials)} of ${plural(toRun, 'trial')} would take earlier results${time}.`];
  }
  const time = expectedMs === null || toRun === 0 ? '' : `, ${describeTime(plan, expectedMs)}`;
  return [
    `${count(trials)} reused, ${count(toRun)} to run${time}.`,
    regraded > 0 && `  ${count(regraded)} of the reused are graded anew.`,
    awaited > 0 && `  ${count(awaited)} of the reused wait for an earlier experiment.`,
    weightsUnverified > 0 &&
      `  For ${count(weightsUnverified)} of the reused, the farm cannot tell whether the weights have changed.`,
  ].filter((line) => line !== false);
}

export function describePlannedStopping(plan: PlannedSavings): string[] {
  const { stopping, toRun, expectedMs } = plan;
  if (!stopping || toRun === 0) return [];
  const { ifAlike, ifApart } = stopping;
  if (Math.min(ifAlike, ifApart) === toRun)
    return [
      'Stopping early will probably save nothing: the plan is too small, or some question needs every trial.',
    ];
  const describeSaving = (run: number): string =>
    `about ${plural(toRun - run, 'trial')}${expectedMs === null ? '' : ` (${describeTime(plan, (expectedMs * (toRun - run)) / toRun)})`}`;
  return [
    `Stopping early would save ${describeSaving(ifAlike)} if the arms are alike, and ${describeSaving(ifApart)} if they are far apart.`,
  ];
}
