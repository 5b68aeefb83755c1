import { availableParallelism, cpus } from 'node:os';
import { sumOf } from '#libs/core/collections';
import { readThreadTimes, type ThreadTimes, type Usage } from '#libs/host/system';
import { BackgroundWatch } from './background.js';
import { estimateContendedMs } from './contention.js';

/** Running totals at one sample of a sandbox, but for `neighbourCores`. */
export interface Reading {
  usage: Usage;
  queuedMs: number;
  /** With a request in flight. */
  engineMs: number;
  engineCpuMs: number;
  /** What the other attempts' sandboxes use now. */
  neighbourCores: number;
}

interface Sample extends Reading {
  atMs: number;
  machineCpuMs: number;
  threads: ThreadTimes;
}

function measureWaitRatio(before: ThreadTimes, after: ThreadTimes): number | null {
  if (after.size === 0) return null;
  const sumGrowth = (field: 'runMs' | 'waitMs'): number =>
    sumOf([...after], ([id, times]) => Math.max(0, times[field] - (before.get(id)?.[field] ?? 0)));
  return sumGrowth('waitMs') / Math.max(1, sumGrowth('runMs'));
}

/** Works out from the samples of one attempt's sandbox what the other attempts did to its time. */
export class UsageMeter {
  readonly background = new BackgroundWatch();
  contendedMs = 0;
  /** Between its last two samples. */
  cores = 0;
  private last: Sample | null = null;

  /** Gives the processor time that it has used since the last one. */
  add(reading: Reading, sinceRequestMs: number): number {
    const { last } = this;
    const now = (this.last = {
      ...reading,
      atMs: performance.now(),
      machineCpuMs: sumOf(cpus(), ({ times }) => times.user + times.nice + times.sys + times.irq),
      threads: readThreadTimes(reading.usage.pids),
    });
    const { pids } = now.usage;
    const ms = now.atMs - (last?.atMs ?? 0);
    const queuedMs = last ? now.queuedMs - last.queuedMs : 0;
    const cpuMs = last ? Math.max(0, now.usage.cpuMs - last.usage.cpuMs) : 0;
    this.background.add({ ms, queuedMs, cpuMs, pids, sinceRequestMs });
    if (!last) return 0;

    const engineMs = Math.min(ms, now.engineMs - last.engineMs);
    const engineCpuMs = Math.max(0, now.engineCpuMs - last.engineCpuMs) * (1 - engineMs / ms);
    this.cores = cpuMs / ms;
    this.contendedMs += estimateContendedMs({
      ms,
      toolMs: Math.max(0, ms - queuedMs - engineMs),
      ownCpuMs: cpuMs,
      neighbourCpuMs: now.neighbourCores * ms + engineCpuMs,
      machineCpuMs: now.machineCpuMs - last.machineCpuMs,
      cores: availableParallelism(),
      waitRatio: measureWaitRatio(last.threads, now.threads),
    });
    return cpuMs;
  }

  /** Its sandbox has ended. The next round has another. */
  noteExit(): void {
    this.last = null;
    this.cores = 0;
    this.background.noteExit();
  }
}
