import type { Sample } from '#libs/runner/machine';
import type { Telemetry } from '#libs/core/protocol';
import { describeBytes, type GuardSpec } from '#libs/core/spec';
import { FULL_DISK_BYTES } from '#libs/host/system';

export const TICK_MS = 1000;
const CRITICAL_TICKS = 3;
/** A machine whose swap grows by more than this in a tick has not calmed down. */
const CALM_SWAP_GROWTH_BYTES = 16 * 1024 ** 2;

export interface MachineStop {
  kind: 'guard' | 'disk-full' | 'suspended' | 'gpu-lost';
  cause: string;
  isOfMemory?: true;
}

export interface Hold {
  kind: 'hours' | 'disk' | 'unsettled';
  reason: string;
}

function pressureText({ memoryAvailableBytes: bytes }: Telemetry): string {
  return `memory pressure is critical${bytes === null ? '' : `, with ${describeBytes(bytes)} available`}`;
}

export function diskShortage({ freeDiskBytes }: Telemetry, spec: GuardSpec, folder: string): string | null {
  return freeDiskBytes !== null && freeDiskBytes < spec.minFreeDisk
    ? `the disk of ${folder} has ${describeBytes(freeDiskBytes)} free, less than guard.minFreeDisk (${describeBytes(spec.minFreeDisk)})`
    : null;
}

export function diskStop(freeBytes: number | null, spec: GuardSpec, folder: string): MachineStop | null {
  if (freeBytes === null || freeBytes >= Math.min(FULL_DISK_BYTES, spec.minFreeDisk)) return null;
  return { kind: 'disk-full', cause: `the disk of ${folder} is full, with ${describeBytes(freeBytes)} free` };
}

export function swapStop(growthBytes: number | null, { maxSwapGrowth }: GuardSpec): MachineStop | null {
  if (growthBytes === null || growthBytes <= maxSwapGrowth) return null;
  const cause = `swap grew by ${describeBytes(growthBytes)}, more than guard.maxSwapGrowth (${describeBytes(maxSwapGrowth)})`;
  return { kind: 'guard', cause, isOfMemory: true };
}

/** A short gap is a busy machine, and costs a long attempt nothing that matters. */
export function suspensionStop(gapMs: number, wallMs: number): MachineStop | null {
  if (gapMs <= Math.min(10_000, Math.max(2000, wallMs / 10))) return null;
  return { kind: 'suspended', cause: `the node was suspended for ${Math.round(gapMs / 1000)} s` };
}

/** Judges the machine as a whole, from one sample for each tick. It has no clock and no effects. */
export class Judge {
  private criticalTicks = 0;
  private swapUsedBytes: number | null = null;
  private shortage: string | null = null;
  private upset: { cause: string; isOver: boolean; calmMs: number } | null = null;

  constructor(
    private readonly spec: GuardSpec,
    private readonly folder: string,
  ) {}

  get isUnsettled(): boolean {
    return this.upset !== null;
  }

  get hold(): Hold | null {
    const { shortage, upset } = this;
    if (shortage) return { kind: 'disk', reason: shortage };
    if (!upset) return null;
    const reason = upset.isOver ? `waiting for the machine to settle (${upset.cause})` : upset.cause;
    return { kind: 'unsettled', reason };
  }

  /** Gives the stop that every running attempt is due, if any. */
  observe(sample: Sample): MachineStop | null {
    const { telemetry } = sample;
    const isCritical = telemetry.pressure === 'critical';
    const swapGrowthBytes = (telemetry.swapUsedBytes ?? 0) - (this.swapUsedBytes ?? Infinity);
    this.criticalTicks = isCritical ? this.criticalTicks + 1 : 0;
    this.swapUsedBytes = telemetry.swapUsedBytes;
    this.shortage = diskShortage(telemetry, this.spec, this.folder);

    const stop = this.stopFor(sample);
    if (stop || isCritical) {
      this.upset = { cause: stop?.cause ?? pressureText(telemetry), isOver: false, calmMs: 0 };
    } else if (this.upset) {
      const isCalm = swapGrowthBytes <= CALM_SWAP_GROWTH_BYTES;
      const calmMs = isCalm ? this.upset.calmMs + TICK_MS : 0;
      this.upset = isCalm && calmMs >= this.spec.settle ? null : { ...this.upset, isOver: true, calmMs };
    }
    return stop;
  }

  /** An attempt was stopped. Waking from sleep leaves nothing to settle. */
  noteStop({ kind, cause }: MachineStop): void {
    if (kind !== 'suspended' && this.upset?.isOver !== false) this.upset = { cause, isOver: true, calmMs: 0 };
  }

  private stopFor({ telemetry, faults }: Sample): MachineStop | null {
    const lost = faults.find(({ gpuLost }) => gpuLost);
    if (lost) return { kind: 'gpu-lost', cause: `${lost.source} reports a lost GPU: ${lost.problem}` };
    if (this.criticalTicks >= CRITICAL_TICKS)
      return { kind: 'guard', cause: pressureText(telemetry), isOfMemory: true };
    const full = diskStop(telemetry.freeDiskBytes, this.spec, this.folder);
    if (full) return full;
    const silent = faults.find(({ silentTicks }) => (silentTicks ?? 0) * TICK_MS >= this.spec.maxSilence);
    return silent
      ? { kind: 'guard', cause: `telemetry from ${silent.source} stopped: ${silent.problem}` }
      : null;
  }
}
