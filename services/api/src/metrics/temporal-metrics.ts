import { readTemporalPage, type TemporalTarget } from '#libs/host/system';

const WAIT_MS = 2000;

/** Of its several hundred families, those that say whether it keeps up. */
const FAMILIES = [
  ...[
    'service_requests',
    'service_errors',
    'service_latency',
    'persistence_latency',
    'task_schedule_to_start_latency',
  ],
  ...['workflow_success', 'workflow_failed', 'approximate_backlog_count'],
];
const LINE = new RegExp(`^(# TYPE )?(?:temporal_)?((?:${FAMILIES.join('|')})(?:_sum|_count)?[{ ].*)$`);

/** Temporal's own metrics under our prefix, without their buckets. Null if it does not answer. */
export async function temporalMetrics(target: TemporalTarget, url: string): Promise<string | null> {
  const text = await readTemporalPage(target, url, AbortSignal.timeout(WAIT_MS)).catch(() => null);
  if (text === null) return null;
  const lines = text.split('\n').filter((line) => LINE.test(line));
  return lines
    .map((line) => `${line.replace(LINE, '$1trialfarm_temporal_$2').replace(/ histogram$/, ' summary')}\n`)
    .join('');
}
