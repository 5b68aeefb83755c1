/** A runtime's timers and garbage collector use a little, even while it does nothing. */
const IDLE_CPU_SHARE = 0.02;
const LEAST_COUNTED_CPU_MS = 30;

export interface IdleLimit {
  ms: number;
  /** When the command last had reason to wait, on the clock of `performance.now`. */
  lastBusyMs: () => number;
}

/** Gives a function that takes the processor time used so far, and says whether the command has been idle for the limit. */
export function idleWatch(limit: IdleLimit, lastOutputMs: () => number): (cpuMs: number) => boolean {
  const allowedMs = Math.max(LEAST_COUNTED_CPU_MS, limit.ms * IDLE_CPU_SHARE);
  let since = { atMs: performance.now(), cpuMs: 0 };
  return (cpuMs) => {
    const now = { atMs: performance.now(), cpuMs };
    const wasBusy = Math.max(limit.lastBusyMs(), lastOutputMs()) > since.atMs;
    if (wasBusy || Math.abs(now.cpuMs - since.cpuMs) > allowedMs) since = now;
    return now.atMs - since.atMs >= limit.ms;
  };
}
