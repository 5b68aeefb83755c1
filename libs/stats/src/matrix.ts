import { type FrozenSpec, InputError } from '#libs/spec';
import { type Factor, factorOf, type TrialGroup } from './factors.js';
import { type Counts, countsOf, type Interval, rateOf, tierOf, wilson } from './rates.js';
import { cellWarnings, hardwareMixOf, type Warning } from './warnings.js';

export interface Cell {
  row: string[];
  column: string[];
  counts: Counts;
  rate: number | null;
  wilson: Interval | null;
  tier: string | null;
  warnings: Warning[];
}

export interface Matrix {
  rows: string[][];
  columns: string[][];
  /** Row by row. A row and column that share no trial have no cell. */
  cells: Cell[];
}

type Order = (a: string[], b: string[]) => number;

function headingsOf(group: TrialGroup, factors: Factor[]): string[][] {
  return factors.reduce<string[][]>(
    (headings, factor) =>
      headings.flatMap((heading) => factor.levelsOf(group).map((level) => [...heading, level])),
    [[]],
  );
}

/** The spec's order first, then the alphabet's. */
function orderOf(factors: Factor[]): Order {
  const ranks = factors.map(
    ({ declared }) => new Map([...new Set(declared)].map((level, rank) => [level, rank])),
  );
  return (a, b) => {
    for (const [index, rank] of ranks.entries()) {
      const [left = '', right = ''] = [a[index], b[index]];
      const difference =
        (rank.get(left) ?? rank.size) - (rank.get(right) ?? rank.size) || left.localeCompare(right);
      if (difference !== 0) return difference;
    }
    return 0;
  };
}

function distinct(headings: string[][], order: Order): string[][] {
  return [...new Map(headings.map((heading) => [JSON.stringify(heading), heading])).values()].sort(order);
}

export function buildMatrix(
  spec: FrozenSpec,
  groups: TrialGroup[],
  rows: string[],
  columns: string[],
): Matrix {
  const names = [...rows, ...columns];
  if (new Set(names).size < names.length) throw InputError.of('matrix', 'a factor may be named only once');
  const rowFactors = rows.map((name) => factorOf(spec, name));
  const columnFactors = columns.map((name) => factorOf(spec, name));

  const members = new Map<string, { row: string[]; column: string[]; groups: TrialGroup[] }>();
  for (const group of groups) {
    for (const row of headingsOf(group, rowFactors)) {
      for (const column of headingsOf(group, columnFactors)) {
        const key = JSON.stringify([row, column]);
        const cell = members.get(key) ?? { row, column, groups: [] };
        cell.groups.push(group);
        members.set(key, cell);
      }
    }
  }

  const mixes = new Set([...members.values()].map((cell) => hardwareMixOf(cell.groups)).filter(Boolean));
  const mixesDiffer = mixes.size > 1 && !names.includes('hardware') && !names.includes('node');
  const [rowOrder, columnOrder] = [orderOf(rowFactors), orderOf(columnFactors)];
  const cells = [...members.values()]
    .sort((a, b) => rowOrder(a.row, b.row) || columnOrder(a.column, b.column))
    .map(({ row, column, groups: inCell }): Cell => {
      const counts = countsOf(inCell);
      return {
        row,
        column,
        counts,
        rate: rateOf(counts),
        wilson: wilson(counts.accepted, counts.accepted + counts.rejected),
        tier: tierOf(counts, spec.tiers),
        warnings: cellWarnings(spec, inCell, mixesDiffer),
      };
    });
  return {
    rows: distinct(
      cells.map(({ row }) => row),
      rowOrder,
    ),
    columns: distinct(
      cells.map(({ column }) => column),
      columnOrder,
    ),
    cells,
  };
}
