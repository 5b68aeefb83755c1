import { uptime } from 'node:os';
import type { Telemetry, TelemetrySummary } from '#libs/core/protocol';
import type { GuardSpec } from '#libs/core/spec';
import { type Logger, messageOf } from '#libs/host/system';
import { type MachineStop, suspensionStop, swapStop } from './thresholds.js';
import type { EndDiskWatch } from './disk-lookout.js';
import type { Energy, EnergyCount } from './energy.js';
import { Listeners } from './listeners.js';
import { Summariser } from './summary.js';
import { TelemetryFile } from './telemetry-file.js';

/** Well under the shortest suspension, so that the wait between beats is not mistaken for one. */
const BEAT_MS = 250;

export interface WatchOptions {
  telemetryFile: string;
  /** The attempt's wall limit. */
  wallMs: number;
  engineUrls: string[];
  /** Called at most once, and never from `watch` itself or after `close`. */
  onStop: (stop: MachineStop) => void;
}

export interface WatchResult {
  stop: MachineStop | null;
  summary: TelemetrySummary;
  energy: Energy;
}

export interface Watch {
  /** Under `overlap`, the energy of a turn goes to the attempt that has it. */
  setTurn(hasTurn: boolean): void;
  /** Its stop may be a suspension or a full disk that `onStop` never heard of. */
  close(): Promise<WatchResult>;
}

export interface WatchHost {
  spec: GuardSpec;
  log: Logger;
  latest(): Telemetry;
  endDiskWatch: EndDiskWatch;
  endEnergy: EnergyCount;
  stopped(stop: MachineStop): void;
  closed(): void;
}

/** Runs on through sleep, unlike `performance.now`, and is never stepped, unlike `Date.now`. */
function uptimeMs(): number {
  return uptime() * 1000;
}

export class AttemptWatch implements Watch {
  private readonly startMs = performance.now();
  private readonly summariser = new Summariser();
  private readonly file: TelemetryFile;
  private readonly listeners: Listeners;
  private readonly beats = setInterval(() => this.ask(null), BEAT_MS).unref();
  private lastBeatMs = uptimeMs();
  private stop: MachineStop | null = null;
  private result: Promise<WatchResult> | null = null;

  constructor(
    private readonly options: WatchOptions,
    private readonly host: WatchHost,
  ) {
    this.file = new TelemetryFile(options.telemetryFile, host.log);
    this.listeners = new Listeners(options.engineUrls);
    this.checkListeners();
  }

  /** `stop` is the verdict on the machine as a whole. */
  observe(telemetry: Telemetry, stop: MachineStop | null): void {
    if (this.result) return;
    this.record(telemetry);
    this.ask(stop ?? swapStop(this.summariser.summary.swapGrowthBytes, this.host.spec));
    this.checkListeners();
  }

  setTurn(hasTurn: boolean): void {
    this.host.endEnergy.setTurn(hasTurn);
  }

  close(): Promise<WatchResult> {
    return (this.result ??= this.finish());
  }

  private async finish(): Promise<WatchResult> {
    clearInterval(this.beats);
    // After a wake, the wall limit's timer may have fired before ours.
    this.stop ??= this.beat();
    if (this.summariser.summary.samples === 0) this.record(this.host.latest());
    const energy = this.host.endEnergy();
    this.host.closed();
    const full = await this.host.endDiskWatch();
    await this.file.flush();
    return { stop: this.stop ?? full, summary: this.summariser.summary, energy };
  }

  private record(telemetry: Telemetry): void {
    this.summariser.add(telemetry);
    this.file.add(Math.round(performance.now() - this.startMs), telemetry);
  }

  private checkListeners(): void {
    void this.listeners.findReplaced().then((stop) => this.ask(stop));
  }

  private beat(): MachineStop | null {
    const beforeMs = this.lastBeatMs;
    this.lastBeatMs = uptimeMs();
    return suspensionStop(this.lastBeatMs - beforeMs, this.options.wallMs);
  }

  private ask(stop: MachineStop | null): void {
    if (this.stop || this.result) return;
    // Whatever else is amiss just after a wake, the sleep came first.
    this.stop = this.beat() ?? stop;
    if (!this.stop) return;
    void this.file.flush();
    this.host.stopped(this.stop);
    try {
      this.options.onStop(this.stop);
    } catch (error) {
      this.host.log.error(`Cannot stop an attempt: ${messageOf(error)}`);
    }
  }
}
