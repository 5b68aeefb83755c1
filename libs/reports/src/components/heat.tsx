import { type Counts, type Interval, percent } from '#libs/analysis/stats';
import { fraction, intervalText, orDash, unscored } from '#libs/reports/words';
import { type Children, type Content, Table } from './basics.js';

const SHADES = 5;

/** What a table or a chart shows of a matrix's cell. */
export interface Rated {
  rate: number | null;
  interval: Interval | null;
  counts: Counts;
  stopped: number;
  tasks: number;
}

interface ShadedProps extends Children {
  share: number | null;
  /** A rate runs from red to green. Any other share runs from pale to dark. */
  scale?: 'rate' | 'share';
  href?: string | undefined;
}

export function Shaded({ share, scale = 'rate', href, children }: ShadedProps): Content {
  const kind = `cell ${share === null ? 'blank' : `${scale}${Math.round(share * SHADES)}`}`;
  return href ? (
    <a class={kind} href={href}>
      {children}
    </a>
  ) : (
    <span class={kind}>{children}</span>
  );
}

interface RateCellProps {
  /** Undefined where a row and a column share no trial. */
  cell: Rated | undefined;
  href?: string | undefined;
  /** Further lines, such as its tier. */
  notes?: Content[];
  /** Only the fraction, for a table with many cells. */
  isSmall?: boolean;
}

export function RateCell({ cell, href, notes = [], isSmall }: RateCellProps): Content {
  if (!cell)
    return (
      <Shaded share={null}>
        <small>not run</small>
      </Shaded>
    );
  const { rate, interval, counts, stopped } = cell;
  const figures = isSmall ? [] : [fraction(counts), interval && intervalText(interval)];
  return (
    <Shaded share={rate} href={href}>
      {isSmall ? fraction(counts) : <b>{orDash(rate, percent)}</b>}
      {[...figures, unscored(counts, stopped), ...notes].map((line) => line && <small>{line}</small>)}
    </Shaded>
  );
}

interface MatrixTableProps {
  rowFactors: string[];
  columnFactors: string[];
  columns: Content[];
  rows: { heading: Content; cells: Content[] }[];
  isSmall?: boolean;
  /** What the cells count. It heads the one column of a table that has no factor across. */
  measure?: string | undefined;
}

export function MatrixTable({
  rowFactors,
  columnFactors,
  columns,
  rows,
  isSmall,
  measure = 'Accepted',
}: MatrixTableProps): Content {
  const across = columnFactors.join(' / ');
  return (
    <Table
      kind={isSmall ? 'heat' : 'heat large'}
      head={[
        rowFactors.join(' / ') || 'Trials',
        ...columns.map((text) => (across ? [<small>{across}</small>, text] : measure)),
      ]}
      rows={rows.map(({ heading, cells }) => [heading || 'All', ...cells])}
    />
  );
}
