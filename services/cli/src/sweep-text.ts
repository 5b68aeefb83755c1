import { group } from 'd3-array';
import { MAX_ARMS_COMPARED } from '#libs/analysis/stats';
import { ARM_FACTORS, type FrozenSpec, listArms, listSweeps } from '#libs/core/spec';
import { MAX_REPORTED_ARMS } from '#libs/reports/report';
import { levelText, plural } from '#libs/reports/words';
import type { Results } from './results-query.js';

const SHOWN = { entries: 12, labels: 8, valueChars: 32 };

/** For a plan: the names under which the swept entries would run. */
export function sweepLines(spec: Pick<FrozenSpec, 'models' | 'agents' | 'variants' | 'arms'>): string[] {
  const arms = listArms(spec);
  const lines = listSweeps(spec).flatMap(({ factor, name, labels, entries: all }) => {
    const used = new Set(arms.map((arm) => arm[factor]));
    const entries = all.filter((entry) => used.has(entry));
    return [
      `The sweep of ${name} over ${labels.join(', ')} makes ${plural(entries.length, factor)}:`,
      ...entries.slice(0, SHOWN.entries).map((entry) => `  ${entry}`),
      ...(entries.length > SHOWN.entries ? [`  and ${entries.length - SHOWN.entries} more`] : []),
    ];
  });
  if (arms.length > MAX_REPORTED_ARMS)
    lines.push(`With over ${MAX_REPORTED_ARMS} arms there is no report or Markdown, only CSV and the API.`);
  if (arms.length > MAX_ARMS_COMPARED)
    lines.push(`With over ${MAX_ARMS_COMPARED} arms, the result does not say which of them are tied.`);
  return lines;
}

/** Those of one sweep are counted, since their names would not fit a table. */
export function summariseModels({ models }: Pick<FrozenSpec, 'models'>, names: string[]): string {
  return [...group(names, (name) => models[name]?.sweptFrom?.name ?? name)]
    .map(([sweep, own]) => (own.length > 1 ? `${sweep} (${own.length} of its sweep)` : own[0]))
    .join(', ');
}

export interface ArmColumns {
  /** Those of the labels. */
  head: string[];
  /** For each arm: its name, without what the labels say, and their values. */
  rows: [name: string, ...values: string[]][];
}

/** `nameOf` writes an arm's model, agent and variant as one text. */
export function buildArmColumns(
  { matrix: { cells }, sweeps }: Pick<Results, 'matrix' | 'sweeps'>,
  nameOf: (row: string[], index: number) => string,
): ArmColumns {
  const labels = cells.map((cell) => new Map(Object.entries(cell.labels as Record<string, string>)));
  const swept = sweeps.flatMap((sweep) => sweep.labels);
  const head = [...new Set([...swept, ...labels.flatMap((own) => [...own.keys()])])].slice(0, SHOWN.labels);
  const sweepOf = new Map(
    sweeps
      .filter((sweep) => sweep.labels.every((label) => head.includes(label)))
      .flatMap(({ factor, name, entries }) => entries.map((entry) => [`${factor} ${entry}`, name])),
  );
  const rows = cells.map(({ row }, index): ArmColumns['rows'][number] => [
    nameOf(
      row.map((entry, place) => sweepOf.get(`${ARM_FACTORS[place]} ${entry}`) ?? entry),
      index,
    ),
    ...head.map((label) => {
      const value = labels[index]?.get(label);
      return value === undefined ? '' : levelText(value, SHOWN.valueChars);
    }),
  ]);
  return { head, rows };
}
