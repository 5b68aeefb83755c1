import type { Usage } from '#libs/system';
import { idleWatch } from './idle.js';
import type { Command, SandboxExit } from './sandbox.js';

const SAMPLE_MS = 250;

export interface Watched {
  /** Null while there is nothing to measure. */
  usage(): Usage | null;
  lastOutputMs(): number;
  kill(): Promise<void>;
}

/** Holds one command to its limits, in any kind of sandbox. */
export class LimitWatch {
  readonly exit: SandboxExit = { exitCode: null, stoppedBy: null, startedAt: new Date(), wallMs: 0 };
  private clock = performance.now();
  private readonly wallTimer: NodeJS.Timeout;
  private readonly sampler: NodeJS.Timeout;
  private readonly abort = (): void => this.stop('signal');

  constructor(
    private readonly command: Command,
    private readonly watched: Watched,
  ) {
    const isIdle = command.idle && idleWatch(command.idle, () => watched.lastOutputMs());
    command.probes?.watch(() => watched.usage()?.pids ?? []);
    this.wallTimer = setTimeout(() => this.stop('wall'), command.wallMs);
    this.sampler = setInterval(() => {
      const usage = watched.usage();
      const isTooLarge = usage !== null && usage.memoryBytes > command.memoryBytes;
      const isRelieved = usage && command.probes?.enforce(usage.pids, isTooLarge);
      if (isTooLarge && !isRelieved) this.stop('memory');
      if (usage && isIdle?.(usage.cpuMs)) this.stop('idle');
    }, SAMPLE_MS);
    command.signal?.addEventListener('abort', this.abort);
    if (command.signal?.aborted) this.abort();
  }

  /** What went before was the sandbox's own start. */
  restartClock(): void {
    this.exit.startedAt = new Date();
    this.clock = performance.now();
    this.wallTimer.refresh();
  }

  exited(code: number | null): void {
    if (!this.exit.stoppedBy) this.exit.exitCode = code;
  }

  finish(): SandboxExit {
    clearTimeout(this.wallTimer);
    clearInterval(this.sampler);
    this.command.signal?.removeEventListener('abort', this.abort);
    return { ...this.exit, wallMs: Math.round(performance.now() - this.clock) };
  }

  private stop(why: SandboxExit['stoppedBy']): void {
    if (this.exit.stoppedBy || this.exit.exitCode !== null) return;
    this.exit.stoppedBy = why;
    this.command.onStop?.();
    void this.watched.kill();
  }
}
