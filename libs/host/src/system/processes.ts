import { readdirSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

import { group } from 'd3-array';
import { z } from 'zod';
import { type ProcessStat, processTable as table, readProc } from './process-table.js';

/** Names one process for good. A pid alone is reused. */
export const processIdentitySchema = z.object({ pid: z.int(), startTicks: z.string(), bootId: z.string() });
export type ProcessIdentity = z.output<typeof processIdentitySchema>;

export function bootId(): string {
  return table.bootId();
}

function runningProcesses(): ProcessStat[] {
  return table.all().filter(({ running }) => running);
}

function withDescendants(roots: number[], all: ProcessStat[]): number[] {
  const children = group(all, ({ parent }) => parent);
  const found = new Set(roots);
  for (const pid of found) for (const child of children.get(pid) ?? []) found.add(child.pid);
  return [...found];
}

export function identify(pid: number): ProcessIdentity | null {
  const stat = table.statOf(pid);
  return stat && { pid, startTicks: stat.startTicks, bootId: bootId() };
}

export function isAlive(identity: ProcessIdentity): boolean {
  const stat = table.statOf(identity.pid);
  return (
    stat !== null && stat.running && stat.startTicks === identity.startTicks && identity.bootId === bootId()
  );
}

function signalPid(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has just ended by itself.
  }
}

/** Asks a process to end, kills it after the grace time, and returns once it is dead. */
export async function endProcess(
  identity: ProcessIdentity,
  signal: NodeJS.Signals,
  graceMs = 0,
): Promise<void> {
  if (isAlive(identity)) signalPid(identity.pid, signal);
  const deadline = performance.now() + graceMs;
  while (isAlive(identity)) {
    if (performance.now() >= deadline) signalPid(identity.pid, 'SIGKILL');
    await sleep(5);
  }
}

/** A process that leads its own group, and an entry of its environment that all its offspring inherit. */
export const processTreeSchema = z.object({
  leader: processIdentitySchema.nullable(),
  /** `NAME=VALUE`. It finds the daemons that left the group and lost their parent. */
  marker: z.string(),
});
export type ProcessTree = z.output<typeof processTreeSchema>;

function listMembers({ leader, marker }: ProcessTree): ProcessIdentity[] {
  const all = runningProcesses();
  const group = leader && isAlive(leader) ? leader.pid : null;
  const roots = [
    ...all.filter((stat) => stat.group === group).map(({ pid }) => pid),
    ...table.marked(
      all.map(({ pid }) => pid),
      marker,
    ),
  ];
  return withDescendants(roots, all).flatMap((pid) => identify(pid) ?? []);
}

export async function endProcessTree(tree: ProcessTree, graceMs: number): Promise<void> {
  let signal: NodeJS.Signals = 'SIGTERM';
  // A member may fork while it is being ended, so look again until none is left.
  for (let members = listMembers(tree); members.length > 0; members = listMembers(tree)) {
    await Promise.all(members.map((member) => endProcess(member, signal, graceMs)));
    signal = 'SIGKILL';
  }
}

/** Of one process. 0 once it has ended. */
export function readCpuMs(pid: number): number {
  return table.statOf(pid)?.cpuMs ?? 0;
}

export interface Usage {
  pids: number[];
  /** A page counts for each process that maps it. */
  memoryBytes: number;
  cpuMs: number;
}

/** What these processes and their descendants hold, and have used. */
export function usageUnder(roots: number[]): Usage {
  const all = runningProcesses();
  const members = new Set(withDescendants(roots, all));
  return {
    pids: [...members],
    memoryBytes: table.memoryBytesOf([...members]),
    cpuMs: all.reduce((sum, { pid, cpuMs }) => sum + (members.has(pid) ? cpuMs : 0), 0),
  };
}

/** The other processes of a container, given its first. None if we may not look at them. */
export function processesBeside(first: number): number[] {
  const namespaceOf = (pid: number): string | null => {
    try {
      return readlinkSync(`/proc/${pid}/ns/pid`);
    } catch {
      return null;
    }
  };
  const own = namespaceOf(first);
  return runningProcesses().flatMap(({ pid }) =>
    own && pid !== first && namespaceOf(pid) === own ? pid : [],
  );
}

const CLOSE_ON_EXEC = 0o2000000;

/** The open descriptors that our children would inherit. Node closes only the low ones that it inherited. */
export function inheritableDescriptors(): number[] {
  return readdirSync('/proc/self/fdinfo')
    .map(Number)
    .filter((descriptor) => {
      const flags = /^flags:\s+(\d+)/m.exec(readProc(`self/fdinfo/${descriptor}`))?.[1];
      return flags !== undefined && (parseInt(flags, 8) & CLOSE_ON_EXEC) === 0;
    });
}
