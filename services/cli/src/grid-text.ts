// A matrix whose rows and columns the reader chose.

import { percent } from '#libs/analysis/stats';
import { fields, type FieldsSelection, type Matrix } from '#libs/client/graphql';
import type { UserClient } from '#libs/client/http';
import { InputError } from '#libs/core/spec';
import type { Layout } from '#libs/reports/report';
import { count, fraction, intervalNote, levelText, unscored } from '#libs/reports/words';
import { queryExperiment } from './connect.js';
import { wrap } from './layout.js';
import { COUNTS, type Results } from './results-query.js';
import { table } from './terminal.js';

const MAX_CELLS = 5000;
const LEVEL_CHARS = 60;

const GRID = {
  ...fields('rows', 'columns', 'notes'),
  cells: {
    ...fields('row', 'column', 'rate', 'tasks', 'stopped'),
    counts: COUNTS,
    interval: fields('low', 'high'),
  },
};
type Grid = FieldsSelection<Matrix, typeof GRID> & { factors: Layout };

export async function fetchGrid(
  client: UserClient,
  { id, revision, matrix: { cells } }: Results,
  given: Partial<Layout>,
): Promise<Grid> {
  // A label's own name may hold a comma.
  const labels = new Set(cells.flatMap((cell) => Object.keys(cell.labels as object)));
  const split = (texts: string[] = []): string[] =>
    texts.flatMap((text) => (labels.has(text) ? text : text.split(',').map((factor) => factor.trim())));
  const factors = { rows: split(given.rows), columns: split(given.columns) };
  const { matrix } = await queryExperiment(client, id, {
    matrix: { __args: { ...factors, revision }, ...GRID },
  });
  const { rows, columns } = matrix;
  if (rows.length * columns.length > MAX_CELLS)
    throw InputError.of(
      'matrix',
      `would have ${count(rows.length)} rows and ${count(columns.length)} columns; the limit is ${count(MAX_CELLS)} cells`,
    );
  return { ...matrix, factors };
}

function formatCell({ counts, rate, interval, stopped }: Grid['cells'][number]): string {
  return [
    `${fraction(counts)}${rate === null ? '' : `, ${percent(rate)}`}`,
    interval && `${percent(interval.low)} to ${percent(interval.high)}`,
    unscored(counts, stopped),
  ]
    .filter(Boolean)
    .join('\n');
}

export function formatGrid({ factors, rows, columns, cells, notes }: Grid): string[] {
  const texts = new Map(cells.map((cell) => [JSON.stringify([cell.row, cell.column]), formatCell(cell)]));
  const named = (levels: string[]): string[] => levels.map((level) => levelText(level, LEVEL_CHARS));
  return [
    table(
      [...factors.rows, ...columns.map((column) => named(column).join('\n') || 'accepted')],
      rows.map((row) => [
        ...named(row),
        ...columns.map((column) => texts.get(JSON.stringify([row, column])) ?? ''),
      ]),
    ),
    wrap([`Under each rate is its 95% interval. ${intervalNote(cells)}`, ...notes].join(' ')),
  ];
}
