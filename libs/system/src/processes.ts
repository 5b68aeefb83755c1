import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** Names one process for good. A pid alone is reused. */
export interface ProcessIdentity {
  pid: number;
  startTicks: string;
  bootId: string;
}

interface ProcessStat {
  pid: number;
  state: string;
  parent: number;
  group: number;
  threads: number;
  /** Its own, and that of the children that it has waited for. */
  cpuTicks: number;
  startTicks: string;
}

/** A file of /proc, or nothing once its process is gone. */
function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'latin1');
  } catch {
    return '';
  }
}

export function bootId(): string {
  return readProc('sys/kernel/random/boot_id').trim();
}

function statOf(pid: number): ProcessStat | null {
  const text = readProc(`${pid}/stat`);
  if (!text) return null;
  // The program's name comes before these fields, and may hold spaces and brackets.
  const fields = text.slice(text.lastIndexOf(')') + 2).split(' ');
  return {
    pid,
    state: fields[0] ?? '',
    parent: Number(fields[1]),
    group: Number(fields[2]),
    threads: Number(fields[17]),
    cpuTicks: fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0),
    startTicks: fields[19] ?? '',
  };
}

// A zombie whose other threads still run has not yet let go of its files and ports.
function isRunning(stat: ProcessStat): boolean {
  return stat.state !== 'Z' || stat.threads > 1;
}

function runningProcesses(): ProcessStat[] {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((name) => statOf(Number(name)) ?? [])
    .filter(isRunning);
}

function withDescendants(roots: number[], all: ProcessStat[]): number[] {
  const children = new Map<number, number[]>();
  for (const { pid, parent } of all) {
    const siblings = children.get(parent);
    if (siblings) siblings.push(pid);
    else children.set(parent, [pid]);
  }
  const found = new Set(roots);
  for (const pid of found) for (const child of children.get(pid) ?? []) found.add(child);
  return [...found];
}

export function identify(pid: number): ProcessIdentity | null {
  const stat = statOf(pid);
  return stat && { pid, startTicks: stat.startTicks, bootId: bootId() };
}

export function isAlive(identity: ProcessIdentity): boolean {
  const stat = statOf(identity.pid);
  return (
    stat !== null &&
    isRunning(stat) &&
    stat.startTicks === identity.startTicks &&
    identity.bootId === bootId()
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
export interface ProcessTree {
  leader: ProcessIdentity | null;
  /** `NAME=VALUE`. It finds the daemons that left the group and lost their parent. */
  marker: string;
}

function membersOf({ leader, marker }: ProcessTree): ProcessIdentity[] {
  const all = runningProcesses();
  const group = leader && isAlive(leader) ? leader.pid : null;
  const roots = all.filter(
    (stat) => stat.group === group || readProc(`${stat.pid}/environ`).split('\0').includes(marker),
  );
  return withDescendants(
    roots.map(({ pid }) => pid),
    all,
  ).flatMap((pid) => identify(pid) ?? []);
}

export async function endProcessTree(tree: ProcessTree, graceMs: number): Promise<void> {
  let signal: NodeJS.Signals = 'SIGTERM';
  // A member may fork while it is being ended, so look again until none is left.
  for (let members = membersOf(tree); members.length > 0; members = membersOf(tree)) {
    await Promise.all(members.map((member) => endProcess(member, signal, graceMs)));
    signal = 'SIGKILL';
  }
}

/** Memory that a process and its descendants hold, without the file pages that the kernel can drop. */
export function memoryBytesUnder(pid: number): number {
  let kibibytes = 0;
  for (const member of withDescendants([pid], runningProcesses())) {
    for (const [, amount] of readProc(`${member}/status`).matchAll(
      /^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)/gm,
    )) {
      kibibytes += Number(amount);
    }
  }
  return kibibytes * 1024;
}

const MS_PER_TICK = 10;

/** Processor time that a process and its descendants have used. */
export function cpuMsUnder(pid: number): number {
  const all = runningProcesses();
  const members = new Set(withDescendants([pid], all));
  return MS_PER_TICK * all.reduce((sum, stat) => sum + (members.has(stat.pid) ? stat.cpuTicks : 0), 0);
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
