import type { Usage } from '#libs/host/system';
import { type DiskOrder, DiskWatch } from './disk/watch.js';
import { idleWatch } from './idle.js';
import type { SegmentReader } from './memory/segments.js';
import { MemoryWatch } from './memory/watch.js';
import type { Command, SandboxExit } from './sandbox.js';

const SAMPLE_MS = 250;
/** A clock that is paused just short of the limit is looked at this often. */
const LEAST_WAIT_MS = 10;

export interface Watched {
  /** Null while there is nothing to measure. */
  usage(): Usage | null;
  readSegments?: SegmentReader;
  disk: DiskOrder | null;
  lastOutputMs(): number;
  kill(why: SandboxExit['stoppedBy']): Promise<void>;
}

/** Holds one command to its limits, in any kind of sandbox. */
export class LimitWatch {
  readonly exit: SandboxExit = { exitCode: null, stoppedBy: null, startedAt: new Date(), wallMs: 0 };
  private startMs: number;
  private isOver = false;
  private wallTimer: NodeJS.Timeout | undefined;
  private readonly sampler: NodeJS.Timeout;
  private readonly disk: DiskWatch | null;
  private readonly abort = (): void => this.stop('signal');

  constructor(
    private readonly command: Command,
    private readonly watched: Watched,
  ) {
    const isIdle = command.idle && idleWatch(command.idle, () => watched.lastOutputMs());
    const pids = (): number[] => watched.usage()?.pids ?? [];
    const memory = new MemoryWatch(command.memoryBytes, pids, watched.readSegments);
    const sample = async (usage: Usage | null): Promise<void> => {
      const isTooLarge = usage !== null && (await memory.isExceeded(usage));
      if (this.isOver) return;
      if (usage) command.onUsage?.(usage);
      const isRelieved = usage && command.probes?.enforce(usage.pids, isTooLarge);
      if (isTooLarge && !isRelieved) this.stop('memory');
      if (usage && isIdle?.(usage.cpuMs)) this.stop('idle');
      this.sampler.refresh();
    };
    command.probes?.watch(pids);
    this.startMs = this.readClock();
    this.awaitWallLimit();
    this.sampler = setTimeout(() => void sample(watched.usage()), SAMPLE_MS);
    this.disk = watched.disk && new DiskWatch(watched.disk, pids, () => this.stop('disk'));
    command.signal?.addEventListener('abort', this.abort);
    if (command.signal?.aborted) this.abort();
  }

  /** What went before was the sandbox's own start. */
  restartClock(): void {
    this.exit.startedAt = new Date();
    this.startMs = this.readClock();
  }

  exited(code: number | null): void {
    if (!this.exit.stoppedBy) this.exit.exitCode = code;
  }

  /** Stops the clock. `cleanUp` ends whatever may not outlive the command. */
  async finish(cleanUp: (exit: SandboxExit) => Promise<void>): Promise<SandboxExit> {
    this.isOver = true;
    clearTimeout(this.wallTimer);
    clearTimeout(this.sampler);
    this.command.signal?.removeEventListener('abort', this.abort);
    const exit = { ...this.exit, wallMs: Math.round(this.readClock() - this.startMs) };
    if (await this.disk?.finish())
      Object.assign(exit, { exitCode: null, stoppedBy: exit.stoppedBy ?? 'disk' });
    await cleanUp(exit).finally(async () => {
      const excess = await this.disk?.close();
      if (excess) exit.disk = excess;
    });
    return exit;
  }

  private readClock(): number {
    return performance.now() - (this.command.pausedMs?.() ?? 0);
  }

  private awaitWallLimit(): void {
    const leftMs = this.command.wallMs - (this.readClock() - this.startMs);
    if (leftMs <= 0) this.stop('wall');
    else this.wallTimer = setTimeout(() => this.awaitWallLimit(), Math.max(LEAST_WAIT_MS, leftMs));
  }

  private stop(why: SandboxExit['stoppedBy']): void {
    if (this.isOver || this.exit.stoppedBy || this.exit.exitCode !== null) return;
    this.exit.stoppedBy = why;
    this.command.onStop?.();
    void this.watched.kill(why);
  }
}
