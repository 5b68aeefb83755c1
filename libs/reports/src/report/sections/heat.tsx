import { group } from 'd3-array';
import { NO_LEVEL, percent } from '#libs/analysis/stats';
import { armKey, entryOf, type Labelled, named } from '#libs/core/spec';
import { Aside, Breakable, type Content, RateCell, Table } from '#libs/reports/components';
import { count, levelText } from '#libs/reports/words';
import { cellsBy, type ReportData, type ShownArm } from '../report-data.js';

const MAX_CELLS = 5000;
const MOST_ACROSS = 7;

/** Turned, if that keeps it from running off the page. */
function heatTable(titles: [string, string], columns: Content[], rows: Content[][], kind: string): Content {
  if (columns.length <= Math.max(MOST_ACROSS, rows.length))
    return <Table kind={kind} head={[titles[0], ...columns]} rows={rows} />;
  const turned = columns.map((name, index) => [name, ...rows.map((row) => row[index + 1])]);
  return <Table kind={kind} head={[titles[1], ...rows.map(([name]) => name)]} rows={turned} />;
}

/** An entry that a sweep made goes by the sweep's name and its own values. */
function headingOf(entries: [name: string, entry: Labelled][]): Content {
  const values = entries.flatMap(([, { labels = {}, sweptFrom }]) =>
    (sweptFrom?.labels ?? []).map((label) => (
      <small>
        {label} {levelText(labels[label] ?? '')}
      </small>
    )),
  );
  return [entries.map(([name, { sweptFrom }]) => sweptFrom?.name ?? name).join(' / '), values];
}

export function matrixSection({ spec }: ReportData, arms: ShownArm[]): Content {
  const hasVariants = Object.keys(spec.variants).length > 1;
  const columnOf = ({ agent, variant }: ShownArm): string => (hasVariants ? `${agent} / ${variant}` : agent);
  const headings = new Map(
    arms.map((arm) => {
      const factors = hasVariants ? (['agent', 'variant'] as const) : (['agent'] as const);
      return [columnOf(arm), headingOf(factors.map((factor) => [arm[factor], entryOf(spec, arm, factor)]))];
    }),
  );
  const rows = [...group(arms, ({ model }) => model)].map(([model, own]): Content[] => [
    headingOf([[model, named(spec.models, model)]]),
    ...[...headings.keys()].map((column) => {
      const { cell, href } = own.find((candidate) => columnOf(candidate) === column) ?? {};
      return (
        <RateCell cell={cell} href={href} notes={[spec.tiers.length > 0 && (cell?.tier ?? 'no tier yet')]} />
      );
    }),
  ]);
  const tiers = spec.tiers.map(
    ({ name, atLeast: { numerator, denominator } }) => `${name} from ${percent(numerator / denominator)}`,
  );
  return [
    heatTable(
      ['Model', hasVariants ? 'Agent / variant' : 'Agent'],
      [...headings.values()],
      rows,
      'heat large',
    ),
    <Aside>
      A rate is accepted / (accepted + rejected), and a range is its 95% interval. A cell names its invalid
      and errored trials, if it has any, and leads to all of them.{' '}
      {tiers.length > 0 && `Tiers are shares of the planned trials: ${tiers.join(', ')}.`}
    </Aside>,
  ];
}

export function breakdownSection(data: ReportData, arms: ShownArm[], factor: 'tag' | 'task'): Content {
  const { tasks } = data.spec;
  const size = factor === 'task' ? tasks.length : new Set(tasks.flatMap(({ tags }) => tags)).size;
  if (size < (factor === 'task' ? 2 : 1)) return null;
  if (size * arms.length > MAX_CELLS)
    return (
      <Aside>
        {count(size)} {factor}s by {count(arms.length)} arms are too many to show. The CSV export has every
        trial.
      </Aside>
    );
  const rows = [...cellsBy(data, factor)].map(([level, cells]) => [
    level === NO_LEVEL ? '(no tag)' : level,
    ...arms.map(
      (arm) => cells.has(armKey(arm)) && <RateCell cell={cells.get(armKey(arm))} href={arm.href} isSmall />,
    ),
  ]);
  return heatTable(
    [factor === 'task' ? 'Task' : 'Tag', 'Arm'],
    arms.map(({ name }) => <Breakable name={name} />),
    rows,
    'heat',
  );
}
