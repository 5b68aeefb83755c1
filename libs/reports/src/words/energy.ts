import type { EnergyScope } from '#libs/core/protocol';
import { count } from './numbers.js';

const JOULES_PER_WATT_HOUR = 3600;
const SCOPE_NAMES: Record<EnergyScope, string> = {
  BOARD: 'GPU board',
  PACKAGE: 'CPU and GPU',
  UNKNOWN: 'estimated',
};

export const ENERGY_NOTE =
  'Energy includes the failures, and covers only what stands beside it, never the whole machine. Figures that cover different parts do not compare.';

export function toWattHours(joules: number): number {
  return joules / JOULES_PER_WATT_HOUR;
}

export function describeJoules(joules: number): string {
  return joules < JOULES_PER_WATT_HOUR ? `${count(joules)} J` : `${count(toWattHours(joules))} Wh`;
}

/** Such as "12.5 Wh (GPU board)". A figure is never shown without what it covers. */
export function describeEnergy(joules: number | null, scopes: (string | null)[]): string | null {
  const names = scopes.map((scope) => SCOPE_NAMES[scope as EnergyScope]);
  return joules === null
    ? null
    : `${describeJoules(joules)} (${names.length > 1 ? 'mixed: ' : ''}${names.join('; ')})`;
}

export function describeCellEnergy(cell: {
  joulesPerAccepted: number | null;
  energyScopes: string[];
}): string | null {
  return describeEnergy(cell.joulesPerAccepted, cell.energyScopes);
}
