// The rate against each swept key, with everything else held equal.

import { group } from 'd3-array';
import {
  ARM_FACTORS,
  type ArmFactor,
  entryOf,
  findLabel,
  findLabelled,
  type FrozenSpec,
  isSwept,
  listSweeps,
  readAmount,
} from '#libs/core/spec';
import { buildMatrix, type Cell } from '#libs/analysis/stats';
import { levelText } from '#libs/reports/words';
import type { ReportData, ShownArm } from './report-data.js';

export interface Level {
  value: string;
  /** Null unless all values of the key are numbers, sizes or times. */
  amount: number | null;
}

/** Arms that differ only in the swept key. */
export interface Series {
  name: string;
  /** In the order of the levels. A pooled point has no arm. */
  points: { level: Level; cell: Cell; arm?: ShownArm }[];
}

export interface Curves {
  label: string;
  levels: Level[];
  series: Series[];
  /** Of the series that have every level, so that each point pools the same ones. Null if they are under two. */
  pooled: Series | null;
}

/** Under a key that takes text, such as a variable, 3.10 may be a version. Only a number's own spelling counts. */
function amountOf(factor: ArmFactor, label: string, value: string): number | null {
  const number = Number(value);
  return (
    readAmount(factor, label, value) ?? (Number.isFinite(number) && String(number) === value ? number : null)
  );
}

/** The level of each value. 16k in one sweep and 16384 in another are one level. */
function findLevels(factor: ArmFactor, label: string, values: string[]): Map<string, Level> {
  const levels = [...new Set(values)].map((value) => ({ value, amount: amountOf(factor, label, value) }));
  if (levels.some(({ amount }) => amount === null))
    return new Map(levels.map(({ value }) => [value, { value, amount: null }]));
  levels.sort((a, b) => (a.amount ?? 0) - (b.amount ?? 0));
  return new Map(levels.map((own) => [own.value, levels.find(({ amount }) => amount === own.amount) ?? own]));
}

/** For each factor, the entry's name and the other swept keys. */
function describeOthers(spec: FrozenSpec, arm: ShownArm, label: string): [name: string, ...string[][]][] {
  return ARM_FACTORS.map((factor) => {
    const entry = entryOf(spec, arm, factor);
    const { name = arm[factor], labels = [] } = entry.sweptFrom ?? {};
    const others = labels.filter((other) => other !== label);
    return [name, ...others.map((other) => [other, findLabel(entry, other) ?? ''])];
  });
}

function buildCurves(data: ReportData, all: ShownArm[], factor: ArmFactor, label: string): Curves {
  const { spec } = data;
  const valueOf = (arm: ShownArm): string => findLabel(entryOf(spec, arm, factor), label) ?? '';
  const arms = all.filter((arm) => findLabelled(spec, arm, label) === factor);
  const levelOf = findLevels(factor, label, arms.map(valueOf));
  const levels = [...new Set(levelOf.values())];
  const others = new Map(arms.map((arm) => [arm, describeOthers(spec, arm, label)]));
  const varies = ARM_FACTORS.map(
    (_, index) => new Set([...others.values()].map((own) => own[index]?.[0])).size > 1,
  );
  const nameOf = (arm: ShownArm): string => {
    const parts = (others.get(arm) ?? []).flatMap(([name, ...labels], index) => [
      ...(varies[index] ? [name] : []),
      ...labels.map(([other, value = '']) => `${other} ${levelText(value)}`),
    ]);
    const entry = entryOf(spec, arm, factor);
    return parts.join(', ') || (isSwept(entry, label) && entry.sweptFrom?.name) || arm[factor];
  };
  const inOrder = (points: Series['points']): Series['points'] =>
    points.sort((a, b) => levels.indexOf(a.level) - levels.indexOf(b.level));
  const series = [...group(arms, (arm) => JSON.stringify(others.get(arm))).values()].map((own) => ({
    name: nameOf(own[0] as ShownArm),
    points: inOrder(own.map((arm) => ({ level: levelOf.get(valueOf(arm)) as Level, cell: arm.cell, arm }))),
  }));
  return { label, levels, series, pooled: pool(data, levels, series) };
}

function pool(data: ReportData, levels: Level[], series: Series[]): Series | null {
  const whole = series.filter(({ points }) => points.length === levels.length);
  if (whole.length < 2) return null;
  return {
    name: `${whole.length === series.length ? 'All' : 'The'} ${whole.length} combinations${whole.length === series.length ? '' : ' that have every value'}, pooled`,
    points: levels.flatMap((level, index) => {
      const trials = whole.flatMap(({ points }) => points[index]?.cell.trials ?? []);
      return buildMatrix(data, trials, { rows: [], columns: [] }).cells.map((cell) => ({ level, cell }));
    }),
  };
}

/** A rerun holds only some arms, so a key may have none. */
export function listCurves(data: ReportData, arms: ShownArm[]): Curves[] {
  const keys = new Map(
    listSweeps(data.spec).flatMap(({ factor, labels }) => labels.map((label) => [label, factor])),
  );
  return [...keys]
    .map(([label, factor]) => buildCurves(data, arms, factor, label))
    .filter(({ series }) => series.length > 0);
}
