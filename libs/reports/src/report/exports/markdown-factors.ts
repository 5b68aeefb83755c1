import { type Cell, percent } from '#libs/analysis/stats';
import { fraction, intervalNote, intervalText, levelText, unscored } from '#libs/reports/words';
import { listCurves } from '../curves.js';
import type { Grid } from '../layout.js';
import type { ReportData, ShownArm } from '../report-data.js';
import { escaped, tableOf } from './markdown-text.js';

const CELL_NOTE = 'A cell has its rate, its accepted and scored trials, and its 95% interval.';

function cellText(cell: Cell | undefined): string {
  if (!cell) return '';
  const { rate, interval, counts, trials } = cell;
  const isScripted = trials.some(({ scripted }) => scripted);
  const notes = [
    fraction(counts),
    interval && intervalText(interval),
    unscored(counts, cell.stopped),
    isScripted && 'scripted',
  ];
  return `${rate === null ? '–' : percent(rate)} (${notes.filter(Boolean).join('; ')})`;
}

export function gridBlocks(grid: Grid | null): string[] {
  if (!grid) return [];
  const { rowFactors, columnFactors, columns, rows, notes } = grid;
  const across = columnFactors.join(' / ');
  return [
    `## By ${escaped([...rowFactors, ...columnFactors].join(', '))}`,
    tableOf(
      [...rowFactors, ...columns.map((text) => (across ? `${across} ${text}` : 'Accepted'))],
      rows.map(({ levels, cells }) => [...levels, ...cells.map(cellText)]),
    ),
    [
      CELL_NOTE,
      intervalNote(rows.flatMap(({ cells }) => cells.filter((cell) => cell !== undefined))),
      ...notes,
    ].join(' '),
  ];
}

/** The charts of the report, as tables. */
export function sweepBlocks(data: ReportData, arms: ShownArm[]): string[] {
  return listCurves(data, arms).flatMap(({ label, levels, series, pooled }) => {
    const rows = [...series, ...(pooled ? [pooled] : [])].map(({ name, points }) => {
      const cells = new Map(points.map(({ level, cell }) => [level, cell]));
      return [name, ...levels.map((level) => cellText(cells.get(level)))];
    });
    return [
      `## Sweep of ${escaped(label)}`,
      tableOf([label, ...levels.map(({ value }) => levelText(value))], rows),
      `The arms of one row differ only in this key. ${CELL_NOTE}`,
    ];
  });
}
