import { machineSources, type Sample, Sampler } from '#libs/runner/machine';
import type { Telemetry } from '#libs/core/protocol';
import { type GuardSpec, type Hours, isWithinHours } from '#libs/core/spec';
import type { Logger } from '#libs/host/system';
import { DiskLookout } from './disk-lookout.js';
import { EnergyMeter } from './energy.js';
import { diskStop, type Hold, Judge, TICK_MS } from './thresholds.js';
import { Wakefulness } from './wakefulness.js';
import { AttemptWatch, type Watch, type WatchOptions } from './watch.js';

const SAMPLE_WAIT_MS = TICK_MS / 2;

export interface GuardOptions {
  spec: GuardSpec;
  hours: Hours | undefined;
  /** Where attempts are written. */
  folder: string;
  log: Logger;
  /** Returns once any sandbox that has filled the disk has given the room back. */
  reclaimDisk?: () => Promise<void>;
}

/** Says when attempts may start and when they must stop. It only asks: the caller does the stopping. */
export class Guard {
  readonly disk: DiskLookout;
  private readonly judge: Judge;
  private readonly energy = new EnergyMeter();
  private readonly wakefulness: Wakefulness;
  private readonly watches = new Set<AttemptWatch>();
  private readonly ticks = setInterval(() => void this.tick(), TICK_MS).unref();
  private telemetry: Telemetry;

  static async start(options: GuardOptions): Promise<Guard> {
    const sampler = new Sampler(machineSources(options.folder));
    return new Guard(options, sampler, await sampler.firstSample());
  }

  private constructor(
    private readonly options: GuardOptions,
    private readonly sampler: Sampler,
    first: Sample,
  ) {
    this.judge = new Judge(options.spec, options.folder);
    this.disk = new DiskLookout({ ...options, onFull: (stop): void => this.judge.noteStop(stop) });
    this.wakefulness = new Wakefulness(options.log);
    this.telemetry = first.telemetry;
    this.judge.observe(first);
    this.energy.observe(first.telemetry);
  }

  get latest(): Telemetry {
    return this.telemetry;
  }

  /** Why no attempt may start now. */
  hold(): Hold | null {
    const { hours = [] } = this.options;
    if (this.judge.hold || isWithinHours(this.options.hours, new Date())) return this.judge.hold;
    return { kind: 'hours', reason: `outside its hours (${hours.map(({ text }) => text).join('; ')})` };
  }

  watch(options: WatchOptions): Watch {
    const { spec, log } = this.options;
    const watch: AttemptWatch = new AttemptWatch(options, {
      spec,
      log,
      latest: () => this.telemetry,
      endDiskWatch: this.disk.watch(),
      endEnergy: this.energy.open(),
      stopped: (stop): void => {
        log.warn({ kind: stop.kind }, `Stopping an attempt: ${stop.cause}`);
        this.judge.noteStop(stop);
      },
      closed: (): void => {
        this.watches.delete(watch);
        if (this.watches.size === 0) this.wakefulness.releaseSoon();
      },
    });
    this.watches.add(watch);
    this.wakefulness.keep();
    // A fresh baseline, so that what a model load has just swapped out is not laid to the attempt.
    void this.sample(true).then(({ telemetry }) => watch.observe(telemetry, null));
    return watch;
  }

  close(): void {
    clearInterval(this.ticks);
    this.wakefulness.release();
  }

  private async sample(eager: boolean): Promise<Sample> {
    const sample = await this.sampler.sample({ eager, waitMs: SAMPLE_WAIT_MS });
    this.telemetry = sample.telemetry;
    this.energy.observe(sample.telemetry);
    return sample;
  }

  private async tick(): Promise<void> {
    this.sampler.tick();
    const { spec, folder, reclaimDisk } = this.options;
    const isEager = this.watches.size > 0 || this.judge.isUnsettled;
    let sample = await this.sample(isEager);
    // A disk that one agent has filled is that agent's failure, and no reason to stop the others.
    if (reclaimDisk && diskStop(sample.telemetry.freeDiskBytes, spec, folder)) {
      await reclaimDisk();
      sample = await this.sample(isEager);
    }
    const stop = this.judge.observe(sample);
    for (const watch of this.watches) watch.observe(sample.telemetry, stop);
  }
}
