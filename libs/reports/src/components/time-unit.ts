const MINUTES_FROM_MS = 300_000;

/** The unit for an axis of times, and the way from milliseconds to it. */
export function chooseTimeUnit(largestMs: number): [string, (ms: number) => number] {
  return largestMs > MINUTES_FROM_MS
    ? ['minutes', (ms): number => ms / 60_000]
    : ['seconds', (ms): number => ms / 1000];
}
