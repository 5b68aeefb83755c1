import type { GuardSpec } from '#libs/core/spec';
import { measureDisk } from '#libs/host/system';
import { diskStop, type MachineStop } from './thresholds.js';

const POLL_MS = 100;

export class FullDiskError extends Error {
  override readonly name = 'FullDiskError';
}

/** Ends a watch, and says whether the disk was full at any time in it. */
export type EndDiskWatch = () => Promise<MachineStop | null>;

interface LookoutOptions {
  spec: GuardSpec;
  folder: string;
  reclaimDisk?: () => Promise<void>;
  onFull: (stop: MachineStop) => void;
}

/** A program that meets a full disk fails like any other, and often sooner than the guard's next sample. */
export class DiskLookout {
  constructor(private readonly options: LookoutOptions) {}

  /** Null if there is room now. A disk that one sandbox has filled is that sandbox's failure, and gets its room back. */
  async look(): Promise<MachineStop | null> {
    const { spec, folder, reclaimDisk, onFull } = this.options;
    const judge = async (): Promise<MachineStop | null> =>
      diskStop((await measureDisk(folder).catch(() => null))?.freeBytes ?? null, spec, folder);
    if (!(await judge())) return null;
    await reclaimDisk?.();
    const stop = await judge();
    if (stop) onFull(stop);
    return stop;
  }

  watch(): EndDiskWatch {
    let seen: MachineStop | null = null;
    let looking: Promise<void> | null = null;
    const note = async (): Promise<void> => void (seen ??= await this.look());
    const polls = setInterval(() => void (looking ??= note().finally(() => (looking = null))), POLL_MS);
    polls.unref();
    return async () => {
      clearInterval(polls);
      await looking;
      return seen ?? this.look();
    };
  }

  /** Throws a FullDiskError in place of the job's result or error, if the disk was full before it or while it ran. */
  async withRoom<T>(job: () => Promise<T>, discard?: (result: T) => unknown): Promise<T> {
    const before = await this.look();
    if (before) throw new FullDiskError(before.cause);
    const endWatch = this.watch();
    const work = job();
    const [outcome] = await Promise.allSettled([work]);
    const full = await endWatch();
    if (!full) return work;
    if (outcome.status === 'fulfilled') await discard?.(outcome.value);
    throw new FullDiskError(full.cause);
  }
}
