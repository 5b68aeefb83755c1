import { totalOf } from '#libs/core/collections';
import type { AttemptFacts, EnergyScope, Telemetry } from '#libs/core/protocol';
import { workingGpus } from '#libs/runner/machine';

/** Readings come every second while an attempt runs. One that had to stand for longer than this says too little. */
const MAX_GAP_MS = 10_000;

export type Energy = Pick<AttemptFacts, 'energyJoules' | 'energyScope'>;
export const NO_ENERGY: Energy = { energyJoules: null, energyScope: null };

interface Power {
  watts: number;
  scope: EnergyScope;
  /** The GPUs that it is the sum of. */
  names: string;
}

interface Account {
  joules: number;
  /** The machine drew any power while it was open. */
  hasReading: boolean;
  hasTurn: boolean;
  first: Power | null;
  isWhole: boolean;
}

/** Ends one attempt's count, and has a result only if no moment went unmeasured. */
export interface EnergyCount {
  (): Energy;
  /** Under `overlap`: whether the engine works for this attempt from now on. */
  setTurn(hasTurn: boolean): void;
}

/** Null unless every working GPU gave its power. */
function readPower(telemetry: Telemetry): Power | null {
  const gpus = workingGpus(telemetry.gpus);
  const watts = gpus.length > 0 ? totalOf(gpus, ({ powerWatts }) => powerWatts) : null;
  if (watts === null) return null;
  const scope = gpus.some(({ powerIncludesCpu }) => powerIncludesCpu) ? 'PACKAGE' : 'BOARD';
  return { watts, scope, names: gpus.map(({ name }) => name).join() };
}

/**
 * Integrates a machine's power over time. Each reading stands until the next. Whatever runs at one moment shares that
 * moment's energy equally, unless it is one attempt's turn. So all the shares add up to what the machine drew.
 */
export class EnergyMeter {
  private readonly accounts = new Set<Account>();
  private power: Power | null = null;
  private readAtMs = 0;
  private settledAtMs = 0;

  constructor(private readonly nowMs: () => number = (): number => performance.now()) {}

  observe(telemetry: Telemetry): void {
    this.settle();
    this.power = readPower(telemetry);
    this.readAtMs = this.settledAtMs;
  }

  /** Starts counting for one attempt. */
  open(): EnergyCount {
    this.settle();
    const account: Account = {
      joules: 0,
      hasReading: false,
      hasTurn: false,
      first: this.power,
      isWhole: true,
    };
    this.accounts.add(account);
    const end = (): Energy => {
      this.settle();
      this.accounts.delete(account);
      const { joules, hasReading, first, isWhole } = account;
      // A sensor that always says 0 measures nothing.
      if (!first || !isWhole || !hasReading) return NO_ENERGY;
      return { energyJoules: Math.max(1, Math.round(joules)), energyScope: first.scope };
    };
    const setTurn = (hasTurn: boolean): void => {
      this.settle();
      account.hasTurn = hasTurn;
    };
    return Object.assign(end, { setTurn });
  }

  private settle(): void {
    const nowMs = this.nowMs();
    const power = nowMs - this.readAtMs <= MAX_GAP_MS ? this.power : null;
    const joules = ((power?.watts ?? 0) * (nowMs - this.settledAtMs)) / 1000;
    const working = [...this.accounts].filter(({ hasTurn }) => hasTurn);
    const sharers = working.length > 0 ? working : [...this.accounts];
    for (const account of sharers) account.joules += joules / sharers.length;
    for (const account of this.accounts) {
      account.hasReading ||= joules > 0;
      if (!power || power.names !== account.first?.names) account.isWhole = false;
    }
    this.settledAtMs = nowMs;
  }
}
