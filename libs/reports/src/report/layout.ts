// A matrix whose rows and columns the reader chose.

import { InputError, listLabels } from '#libs/core/spec';
import { buildMatrix, byArm, type Cell, type Results } from '#libs/analysis/stats';
import { count, levelText } from '#libs/reports/words';

const MAX_CELLS = 5000;

/** Each text is a factor, or several with commas between. */
export interface Layout {
  rows: string[];
  columns: string[];
}

export interface Grid {
  rowFactors: string[];
  columnFactors: string[];
  /** The levels of each column, as text. */
  columns: string[];
  /** A row and column that share no trial have no cell. */
  rows: { levels: string[]; cells: (Cell | undefined)[] }[];
  /** What a reader must know before comparing its cells. */
  notes: string[];
}

export function listMatrixNotes(cells: Cell[]): string[] {
  const sizes = new Set(cells.map(({ trials }) => byArm(trials).size));
  const most = Math.max(0, ...sizes);
  const mixesScripted = cells.some(({ trials }) =>
    trials.some(({ scripted }) => scripted !== trials[0]?.scripted),
  );
  return [
    most > 1 &&
      (sizes.size === 1
        ? `Each cell pools the trials of ${most} arms.`
        : `Cells pool the trials of ${Math.min(...sizes)} to ${most} arms, so a gap between two may come from the arms that they hold.`),
    mixesScripted && 'Some cells pool scripted trials with others.',
    cells.some(({ warnings }) => warnings.some(({ code }) => code === 'MIXED_HARDWARE')) &&
      'The cells did not all run on the same mix of hardware. Wall limits favour the faster machine.',
  ].filter((note) => note !== false);
}

/** Null if no factor is given. */
export function buildGrid(data: Results, layout: Layout | undefined): Grid | null {
  const labels = listLabels(data.spec);
  const split = (given: string[] = []): string[] =>
    given.flatMap((text) => (labels.has(text) ? text : text.split(',').map((factor) => factor.trim())));
  const [rowFactors, columnFactors] = [split(layout?.rows), split(layout?.columns)];
  if (rowFactors.length + columnFactors.length === 0) return null;
  const { rows, columns, cells } = buildMatrix(data, data.rows, { rows: rowFactors, columns: columnFactors });
  if (rows.length * columns.length > MAX_CELLS)
    throw InputError.of(
      'matrix',
      `would have ${count(rows.length)} rows and ${count(columns.length)} columns; the limit is ${count(MAX_CELLS)} cells`,
    );
  const byPlace = new Map(cells.map((cell) => [JSON.stringify([cell.row, cell.column]), cell]));
  const textsOf = (levels: string[]): string[] => levels.map((level) => levelText(level, 100));
  return {
    rowFactors,
    columnFactors,
    columns: columns.map((levels) => textsOf(levels).join(' / ')),
    rows: rows.map((row) => ({
      levels: textsOf(row),
      cells: columns.map((column) => byPlace.get(JSON.stringify([row, column]))),
    })),
    notes: listMatrixNotes(cells),
  };
}
