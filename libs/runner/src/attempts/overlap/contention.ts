// Estimates what an attempt's tools lose to the other attempts' use of the processor.

/** With this much of a core idle, nothing had to wait for one. */
const SPARE_CORES = 0.75;

/** The time between two samples of one sandbox. */
export interface CpuInterval {
  ms: number;
  /** The part in which the attempt had no request in flight or waiting. */
  toolMs: number;
  ownCpuMs: number;
  /** Of the other attempts' sandboxes, and of the engine while it worked for them. */
  neighbourCpuMs: number;
  machineCpuMs: number;
  cores: number;
  /** How long its threads waited for a core, for each millisecond that they ran. Null if the system does not say. */
  waitRatio: number | null;
}

/**
 * Alone, it would have had its share of what its neighbours used, but no more than its threads asked for. So the
 * waits that its own threads or other programs cause are not counted.
 */
export function estimateContendedMs(interval: CpuInterval): number {
  const { ms, toolMs, ownCpuMs, neighbourCpuMs, machineCpuMs, cores, waitRatio } = interval;
  if (ownCpuMs <= 0 || cores - machineCpuMs / ms >= SPARE_CORES) return 0;
  const restCpuMs = Math.max(ownCpuMs, machineCpuMs - neighbourCpuMs);
  const fairCpuMs = (ownCpuMs * (restCpuMs + neighbourCpuMs)) / restCpuMs;
  // Without a count of the waits, it is taken to want whole cores.
  const wantedCpuMs = waitRatio === null ? Math.ceil(ownCpuMs / ms) * ms : ownCpuMs * (1 + waitRatio);
  const aloneCpuMs = Math.min(wantedCpuMs, fairCpuMs);
  return Math.min(toolMs, waitRatio === null ? fairCpuMs : wantedCpuMs) * (1 - ownCpuMs / aloneCpuMs);
}
