import type { Cell, TrialRow } from '#libs/analysis/stats';
import { ARM_FACTORS, armKey, entryOf, listArms } from '#libs/core/spec';
import { ArmLink, Aside, type Content, Folded, MatrixTable, RateCell, Table } from '#libs/reports/components';
import { createArmNamer, fraction, intervalNote, plural, unscored } from '#libs/reports/words';
import { labelCells, listLabelColumns } from '../labels.js';
import type { Grid } from '../layout.js';
import type { ReportData, ShownArm } from '../report-data.js';

const UNFOLDED_ARMS = 24;

/** A cell of one arm's trials leads to that arm. */
function gridCell(cell: Cell | undefined, arms: Map<string, ShownArm>): Content {
  const trials = cell?.trials ?? [];
  const arm = new Set(trials.map(armKey)).size === 1 ? arms.get(armKey(trials[0] as TrialRow)) : undefined;
  return (
    <RateCell
      cell={cell}
      href={arm?.href}
      notes={[arm?.cell.trials.length === trials.length && arm.cell.tier]}
    />
  );
}

export function gridSection({ rows, notes, ...grid }: Grid, arms: ShownArm[]): Content {
  const byKey = new Map(arms.map((arm) => [armKey(arm), arm]));
  const all = rows.flatMap(({ cells }) => cells.filter((cell) => cell !== undefined));
  return [
    <MatrixTable
      {...grid}
      rows={rows.map(({ levels, cells }) => ({
        heading: levels.join(' / '),
        cells: cells.map((cell) => gridCell(cell, byKey)),
      }))}
    />,
    <Aside>
      A rate is accepted / (accepted + rejected), and a range is its 95% interval. {intervalNote(all)}{' '}
      {notes.join(' ')}
    </Aside>,
  ];
}

export function labelsSection({ spec }: ReportData, arms: ShownArm[]): Content {
  const columns = listLabelColumns(spec);
  if (columns.length === 0) return null;
  const nameOf = createArmNamer(listArms(spec));
  const rows = arms.map((arm) => {
    // Its labels say the rest of a swept entry's name.
    const [model = '', agent = '', variant = ''] = ARM_FACTORS.map((factor) => {
      const { sweptFrom } = entryOf(spec, arm, factor);
      return sweptFrom?.labels.every((label) => columns.includes(label)) ? sweptFrom.name : arm[factor];
    });
    return [
      <ArmLink arm={{ ...arm, name: nameOf({ model, agent, variant }) }} />,
      ...labelCells(spec, arm, columns),
      <>
        {fraction(arm.cell.counts)} <small>{unscored(arm.cell.counts, arm.cell.stopped)}</small>
      </>,
    ];
  });
  const all = <Table head={['Arm', ...columns, 'Accepted']} rows={rows} />;
  return arms.length > UNFOLDED_ARMS ? (
    <Folded title={`The labels of ${plural(arms.length, 'arm')}`}>{all}</Folded>
  ) : (
    all
  );
}
