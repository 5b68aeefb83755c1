import type { UseQueryResult } from '@tanstack/preact-query';
import { zip } from 'd3-array';
import type { Content } from '#libs/reports/components';
import { type Arm, ARM_FACTORS } from '#libs/core/spec';
import { createArmNamer } from '#libs/reports/words';
import { experimentAddress, type Levels, type Params, prefixLevels, useAddress } from '../addresses.js';
import { useExperimentFields } from '../api/experiment.js';
import { type Option, Select } from '../parts/inputs.js';

/** The rows of a matrix of arms. */
export const BY_ARM: string[] = [...ARM_FACTORS];
export const MEASURES: Option[] = [
  ['accepted', 'Accepted trials'],
  ['core', 'Core checks passed'],
  ['visible', 'Visible checks passed'],
  ['tests', 'Credit for tests'],
];

export function toLevels(factors: string[], levels: string[]): Levels {
  return Object.fromEntries(zip(factors, levels) as [string, string][]);
}

export function trialsAddress(id: string, where: Levels, params: Params = {}): string {
  return experimentAddress(id, 'trials', { ...prefixLevels('where', where), ...params });
}

export function toArm([model = '', agent = '', variant = '']: string[]): Arm {
  return { model, agent, variant };
}

export function linkArms<Cell extends { row: string[] }>(
  id: string,
  cells: Cell[],
  revision: number | undefined,
): { name: string; href: string; cell: Cell }[] {
  const nameOf = createArmNamer(cells.map(({ row }) => toArm(row)));
  return cells.map((cell) => ({
    name: nameOf(toArm(cell.row)),
    href: trialsAddress(id, toLevels(BY_ARM, cell.row), { revision }),
    cell,
  }));
}

export function useArms(id: string): UseQueryResult<{ matrix: { rows: string[][] } }> {
  return useExperimentFields({ id }, { matrix: { __args: { rows: BY_ARM }, rows: true } });
}

export function describeLevels(levels: Levels): string {
  return Object.entries(levels)
    .map(([factor, level]) => (BY_ARM.includes(factor) ? level : `${factor} ${level}`))
    .join(' / ');
}

interface ArmSelectProps {
  label: string;
  /** Of its parameters in the address. */
  prefix: string;
  arms: string[][];
  chosen: Levels;
  none?: string;
}

export function ArmSelect({ label, prefix, arms, chosen, none }: ArmSelectProps): Content {
  const { change, replaceLevels } = useAddress();
  const nameOf = createArmNamer(arms.map(toArm));
  const options = arms.map(toArm).map((arm): Option => [JSON.stringify(arm), nameOf(arm)]);
  const value = Object.keys(chosen).length > 0 ? JSON.stringify(chosen) : null;
  // A rule's side may be several arms, such as all those of one model.
  if (value && !options.some(([known]) => known === value)) options.push([value, describeLevels(chosen)]);
  return (
    <Select
      label={label}
      none={none}
      value={value}
      options={options}
      onChoose={(json) => change(replaceLevels(prefix, JSON.parse(json ?? '{}') as Levels))}
    />
  );
}
