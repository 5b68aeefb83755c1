import type { UseQueryResult } from '@tanstack/preact-query';
import { zip } from 'd3-array';
import type { Content } from '#libs/reports/components';
import { experimentAddress, type Levels, type Params, prefixLevels, useAddress } from '../addresses.js';
import { useExperimentFields } from '../api/experiment.js';
import { type Option, Select } from '../parts/inputs.js';

export const ARM_FACTORS = ['model', 'agent', 'variant'];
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

/** The factors in which some arms differ. Each arm is a row of a matrix by `ARM_FACTORS`. */
export function listVaried(arms: string[][]): string[] {
  return ARM_FACTORS.filter((_, index) => new Set(arms.map((arm) => arm[index])).size > 1);
}

/** A name leaves out what all arms share. */
function createArmNamer(arms: string[][]): (arm: string[]) => string {
  const varied = listVaried(arms);
  return (arm) =>
    arm.filter((_, index) => varied.includes(ARM_FACTORS[index] ?? '')).join(' / ') || (arm[0] ?? '');
}

export function linkArms<Cell extends { row: string[] }>(
  id: string,
  cells: Cell[],
  revision: number | undefined,
): { name: string; href: string; cell: Cell }[] {
  const nameOf = createArmNamer(cells.map(({ row }) => row));
  return cells.map((cell) => ({
    name: nameOf(cell.row),
    href: trialsAddress(id, toLevels(ARM_FACTORS, cell.row), { revision }),
    cell,
  }));
}

export function useArms(id: string): UseQueryResult<{ matrix: { rows: string[][] } }> {
  return useExperimentFields({ id }, { matrix: { __args: { rows: ARM_FACTORS }, rows: true } });
}

export function describeLevels(levels: Levels): string {
  return Object.entries(levels)
    .map(([factor, level]) => (ARM_FACTORS.includes(factor) ? level : `${factor} ${level}`))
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
  const nameOf = createArmNamer(arms);
  const options = arms.map((arm): Option => [JSON.stringify(toLevels(ARM_FACTORS, arm)), nameOf(arm)]);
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
