import { armKey } from '#libs/core/spec';
import {
  type Counts,
  describeScope,
  type Interval,
  percent,
  points,
  type Savings,
  type StatedBest,
  type StatedDecision,
} from '#libs/analysis/stats';
import { count, duration, plural } from './numbers.js';

export function fraction({ accepted, rejected }: Counts): string {
  return `${accepted}/${accepted + rejected}`;
}

/** The trials that a rate leaves out. Empty if there are none. */
export function unscored({ planned, accepted, rejected, ...closed }: Counts, stopped: number = 0): string {
  const pending = planned - accepted - rejected - closed.invalid - closed.errored - closed.skipped;
  return Object.entries({ ...closed, skipped: closed.skipped - stopped, stopped, pending })
    .flatMap(([status, trials]) => (trials > 0 ? `${trials} ${status}` : []))
    .join(', ');
}

/** The one that gave the status, or else the last. */
export function findMainAttempt<Attempt extends { scored: boolean }>({
  attempts,
}: {
  attempts: Attempt[];
}): Attempt | undefined {
  return attempts.find(({ scored }) => scored) ?? attempts.at(-1);
}

export function intervalText({ low, high }: Interval, unit: 'percent' | 'points' = 'percent'): string {
  return unit === 'points'
    ? `${points(low)} to ${points(high)} points`
    : `${percent(low)} to ${percent(high)}`;
}

/** What the default intervals of these cells speak of. */
export function intervalNote(cells: { tasks: number }[]): string {
  if (cells.every(({ tasks }) => tasks === 0)) return '';
  if (cells.every(({ tasks }) => tasks < 2)) return "The intervals are Wilson's, for this task only.";
  const lone = cells.some(({ tasks }) => tasks === 1);
  return `The intervals are for tasks like these${lone ? ', or for its task only where an arm has just one scored' : ''}.`;
}

export function listMarks({
  scope,
  comparison,
  ranOn,
  registered,
  amended,
  originalOutcome,
  look,
  firstLook,
}: Pick<
  StatedDecision,
  'scope' | 'ranOn' | 'registered' | 'amended' | 'originalOutcome' | 'look' | 'firstLook'
> & {
  comparison: { tasks: number };
}): string[] {
  return [
    registered ? 'registered in advance' : 'not registered in advance',
    `on ${ranOn.toLowerCase()} tasks`,
    describeScope(scope, comparison.tasks),
    ...(look > 1 ? [`extended after results were seen: look ${look}`] : []),
    ...(firstLook ? [`first judged ${firstLook.outcome}, in ${firstLook.experimentId}`] : []),
    ...(amended ? [`amended; at first ${originalOutcome}`] : []),
  ];
}

/** Null if nothing was reused or stopped. */
export function describeSavings(
  { reused, reusedMs, stopped, stoppedMs }: Savings,
  planned: number,
): string | null {
  const parts = [
    reused > 0 && `${count(reused)} were reused, which saved ${duration(reusedMs)}`,
    stopped > 0 && `${count(stopped)} were stopped early, which saved about ${duration(stoppedMs)}`,
  ].filter(Boolean);
  return parts.length > 0 ? `Of ${plural(planned, 'trial')}, ${parts.join(', and ')}.` : null;
}

export function describeBest({
  summary,
  arm,
  originalArm,
}: Pick<StatedBest, 'summary' | 'arm' | 'originalArm'>): string {
  const hasChanged = originalArm && (!arm || armKey(arm) !== armKey(originalArm));
  return hasChanged ? `${summary} Before the amendments, ${armKey(originalArm)} was named.` : summary;
}

interface Compared {
  interval: Interval | null;
  onTheseTasks: Interval | null;
  tasks: number;
}

/** The interval for tasks like these is the harder one to clear. */
export function describeVerdict(
  { interval, onTheseTasks, tasks }: Compared,
  [baseline, candidate]: [string, string],
): string {
  const leaderBy = (span: Compared['interval']): string | null =>
    span && (span.low > 0 ? candidate : span.high < 0 ? baseline : null);
  const [general, here] = [leaderBy(interval), leaderBy(onTheseTasks)];
  if (general) return `${general} does better, ${tasks === 1 ? 'on this task only' : 'on tasks like these'}.`;
  if (here && tasks > 1) return `${here} does better on these tasks. For other tasks, that could be luck.`;
  return 'These trials cannot tell the two apart.';
}

export function listComparisonIntervals({
  interval,
  onTheseTasks,
  tasks,
}: Compared): { name: string; interval: Interval }[] {
  const spans: [string, Interval | null][] =
    tasks === 1
      ? [['for this task only', interval]]
      : [
          ['for tasks like these', interval],
          ['for these tasks only', onTheseTasks],
        ];
  return spans.flatMap(([name, span]) => (span ? { name, interval: span } : []));
}
