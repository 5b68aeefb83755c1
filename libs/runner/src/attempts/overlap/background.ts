// Estimates how far an attempt's background jobs got while its clock was stopped.

/** An agent that only waits uses less of a core than this. */
const BUSY_CORES = 0.25;
/** The process that made a request has ended by then, if it ends with the request. */
const AFTER_REPLY_MS = 200;

/** The time up to one sample of a sandbox. */
export interface BackgroundInterval {
  ms: number;
  queuedMs: number;
  cpuMs: number;
  pids: number[];
  /** How long the attempt has had no request in flight or waiting. */
  sinceRequestMs: number;
}

interface Process {
  /** The waits that it has lived through. */
  queuedMs: number;
  outlivedReply: boolean;
}

/**
 * A job shows by the processor time that it uses during a wait. One that only sleeps shows when it ends: during a
 * wait, or apart from any request and before the agent's next one. What lives until the end is the agent, or a server.
 */
export class BackgroundWatch {
  private readonly living = new Map<number, Process>();
  private busyMs = 0;
  private endedMs = 0;
  private unconfirmedMs = 0;

  get gainedMs(): number {
    return Math.max(this.busyMs, this.endedMs);
  }

  noteRequest(): void {
    this.endedMs = Math.max(this.endedMs, this.unconfirmedMs);
  }

  /** The agent has ended, and its processes with it. */
  noteExit(): void {
    this.living.clear();
    this.unconfirmedMs = 0;
  }

  add({ ms, queuedMs, cpuMs, pids, sinceRequestMs }: BackgroundInterval): void {
    const wasQueued = queuedMs >= ms - 1;
    if (wasQueued && cpuMs > BUSY_CORES * ms) this.busyMs += ms;
    const alive = new Set(pids);
    for (const [pid, process] of this.living) {
      if (alive.has(pid)) {
        process.queuedMs += queuedMs;
        process.outlivedReply ||= sinceRequestMs >= AFTER_REPLY_MS;
        continue;
      }
      if (wasQueued) this.endedMs = Math.max(this.endedMs, process.queuedMs);
      else if (process.outlivedReply) this.unconfirmedMs = Math.max(this.unconfirmedMs, process.queuedMs);
      this.living.delete(pid);
    }
    for (const pid of pids)
      if (!this.living.has(pid)) this.living.set(pid, { queuedMs: 0, outlivedReply: false });
  }
}
