import { readdirSync } from 'node:fs';
import { readProc } from './process-table.js';

/** By a thread's id: how long it has run, and how long it has waited for a core. */
export type ThreadTimes = Map<string, { runMs: number; waitMs: number }>;

function listThreads(pid: number): string[] {
  try {
    return readdirSync(`/proc/${pid}/task`);
  } catch {
    return [];
  }
}

/** Empty on a system that does not count the waits, as macOS does not. */
export function readThreadTimes(pids: number[]): ThreadTimes {
  const times: ThreadTimes = new Map();
  for (const pid of pids)
    for (const thread of listThreads(pid)) {
      const [runNs, waitNs] = readProc(`${pid}/task/${thread}/schedstat`).split(' ');
      if (waitNs) times.set(thread, { runMs: Number(runNs) / 1e6, waitMs: Number(waitNs) / 1e6 });
    }
  return times;
}
