import { type Cell, fields, type FieldsSelection } from '#libs/client/graphql';
import { Aside, Breakable, type Content, List, MatrixTable, RateCell } from '#libs/reports/components';
import { count, intervalNote, listVaried, titleWarning } from '#libs/reports/words';
import { useAddress } from '../addresses.js';
import { type LiveExperiment, useExperimentFields, useRevision } from '../api/experiment.js';
import { INTERVAL, RATED, WARNING } from '../api/fields.js';
import { Filters, ParamSelect, Select, toOptions } from '../parts/inputs.js';
import { Empty, Loaded } from '../parts/states.js';
import { BY_ARM, MEASURES, toArm, toLevels, trialsAddress } from './arms.js';

const MAX_CELLS = 5000;
/** Past this many, a cell shows only its fraction. */
const MOST_LARGE_CELLS = 60;

export const CELL = { ...RATED, ...fields('tier'), wilson: INTERVAL, warnings: WARNING } as const;

interface Answer {
  /** Each has all its levels in `row`. */
  cells: FieldsSelection<Cell, typeof CELL>[];
  notes: string[];
}

interface Layout {
  rows: string[];
  columns: string[];
}

interface GridProps extends Layout {
  id: string;
  /** Those of each cell's `row`. */
  factors: string[];
  answer: Answer;
  measure?: string;
}

function Grid({ id, factors, answer: { cells, notes }, rows, columns, measure }: GridProps): Content {
  const isCredit = measure === 'tests';
  const revision = useRevision();
  const keyOf = (levels: string[], wanted: string[]): string =>
    JSON.stringify(wanted.map((factor) => levels[factors.indexOf(factor)]));
  const headingsOf = (wanted: string[]): string[] => [...new Set(cells.map(({ row }) => keyOf(row, wanted)))];
  const down = headingsOf(rows);
  const across = headingsOf(columns);
  if (down.length * across.length > MAX_CELLS)
    return (
      <Empty title={`${count(down.length)} rows by ${count(across.length)} columns are too many to show.`}>
        The limit is {count(MAX_CELLS)} cells. The CSV export has every trial.
      </Empty>
    );
  const byPlace = new Map(cells.map((cell) => [keyOf(cell.row, rows) + keyOf(cell.row, columns), cell]));
  const isSmall = !isCredit && down.length * across.length > MOST_LARGE_CELLS;
  const textOf = (key: string): Content =>
    key !== '[]' && <Breakable name={(JSON.parse(key) as string[]).join(' / ')} />;
  // What holds for all cells is said once, and what holds for some is marked on them.
  const common = new Set(
    cells[0]?.warnings.flatMap(({ code }) =>
      cells.every(({ warnings }) => warnings.some((own) => own.code === code)) ? code : [],
    ),
  );
  const draw = (cell: Answer['cells'][number] | undefined): Content => {
    const warned = new Set(
      cell?.warnings.flatMap(({ code }) => (common.has(code) ? [] : `⚠ ${titleWarning(code).toLowerCase()}`)),
    );
    return (
      <RateCell
        cell={cell}
        href={cell && trialsAddress(id, toLevels(factors, cell.row), { revision })}
        notes={isSmall ? [warned.size > 0 && '⚠'] : [cell?.tier, ...warned]}
        isSmall={isSmall}
      />
    );
  };
  const ofCredit = new Set(
    cells.flatMap(({ warnings }) =>
      warnings.flatMap(({ code, message }) => (code.startsWith('CREDIT_') ? message : [])),
    ),
  );
  return (
    <>
      <MatrixTable
        rowFactors={rows}
        columnFactors={columns}
        columns={across.map(textOf)}
        rows={down.map((row) => ({
          heading: textOf(row),
          cells: across.map((column) => draw(byPlace.get(row + column))),
        }))}
        isSmall={isSmall}
        measure={MEASURES.find(([name]) => name === measure)?.[1]}
      />
      <Aside>
        {isCredit
          ? 'A rate is the mean credit of the scored trials'
          : 'A rate leaves out invalid and errored trials'}
        {isSmall ? '.' : `, and a range is its 95% interval. ${intervalNote(cells)}`} Each cell leads to its
        trials. {notes.join(' ')}
      </Aside>
      <List items={[...ofCredit]} />
    </>
  );
}

function ChosenGrid({
  experiment,
  measure,
  ...layout
}: Layout & { experiment: LiveExperiment; measure: string }): Content {
  const factors = [...layout.rows, ...layout.columns];
  const query = useExperimentFields(experiment, {
    matrix: { __args: { rows: factors, measure, revision: useRevision() }, notes: true, cells: CELL },
  });
  return (
    <Loaded query={query}>
      {({ matrix }) => (
        <Grid id={experiment.id} factors={factors} answer={matrix} measure={measure} {...layout} />
      )}
    </Loaded>
  );
}

/** One list for each factor of a side, and one more to add another. */
function FactorSelects({
  side,
  layout,
  factors,
}: {
  side: keyof Layout;
  layout: Layout;
  factors: string[];
}): Content {
  const { change } = useAddress();
  const choose = (index: number, factor: string | null): void => {
    const without = (taken: string[]): string[] => taken.map((own) => (own === factor ? '' : own));
    const next = { rows: without(layout.rows), columns: without(layout.columns) };
    next[side][index] = factor ?? '';
    // An empty value tells a side with no factor from one that was never chosen.
    const written = (chosen: string[]): string[] => (chosen.some(Boolean) ? chosen.filter(Boolean) : ['']);
    change({ rows: written(next.rows), columns: written(next.columns) });
  };
  const name = side === 'rows' ? 'Rows' : 'Columns';
  return [...layout[side], null].map((factor, index) => (
    <Select
      key={index}
      label={index === 0 ? name : `${name}, then`}
      none="–"
      value={factor}
      options={toOptions(factors)}
      onChoose={(chosen) => choose(index, chosen)}
    />
  ));
}

interface ArmMatrixProps {
  experiment: LiveExperiment;
  factors: string[];
  /** It shows these until the reader chooses otherwise. */
  byArm: Answer;
}

export function ArmMatrix({ experiment, factors, byArm }: ArmMatrixProps): Content {
  const { get, getAll } = useAddress();
  const isChosen = getAll('rows').length + getAll('columns').length > 0;
  const others = listVaried(byArm.cells.map(({ row }) => toArm(row))).filter((factor) => factor !== 'model');
  const layout = isChosen
    ? { rows: getAll('rows').filter(Boolean), columns: getAll('columns').filter(Boolean) }
    : { rows: ['model'], columns: others.length > 0 ? others : ['agent'] };
  const measure = get('measure') ?? 'accepted';
  return (
    <>
      <Filters>
        <FactorSelects side="rows" layout={layout} factors={factors} />
        <FactorSelects side="columns" layout={layout} factors={factors} />
        <ParamSelect name="measure" label="Counting" options={MEASURES} />
      </Filters>
      {isChosen || measure !== 'accepted' ? (
        <ChosenGrid experiment={experiment} measure={measure} {...layout} />
      ) : (
        <Grid id={experiment.id} factors={BY_ARM} answer={byArm} {...layout} />
      )}
    </>
  );
}
