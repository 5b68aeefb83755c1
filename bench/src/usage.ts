import { readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { sumOf } from '#libs/core/collections';
import { usageUnder } from '#libs/host/system';
import type { LocalFarm } from '#rig';

export const FARM_SERVICES = ['postgres', 'minio', 'temporal', 'controller', 'api'];

function parseKibibytes(pid: number): number {
  try {
    return Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))?.[1] ?? 0);
  } catch {
    return 0;
  }
}

/** Resident memory, with each shared page divided among those that share it. */
export function megabytesOf(pids: number[]): number {
  return (sumOf(pids, parseKibibytes) * 1024) / 1e6;
}

/** The most resident memory that a process has had. */
export function readPeakMegabytes(pid: number): number {
  return (Number(/^VmHWM:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) * 1024) / 1e6;
}

/** With their children. */
export function usageOf(farm: LocalFarm, services: string[]): { megabytes: number; cpuMs: number } {
  const { pids, cpuMs } = usageUnder(services.map((name) => farm.pidOf(name)));
  return { megabytes: megabytesOf(pids), cpuMs };
}

/** Of all programs, and of the kernel, which does much of a sandbox's work. */
export function machineCpuMs(): number {
  return sumOf(cpus(), ({ times: { user, nice, sys, irq } }) => user + nice + sys + irq);
}
