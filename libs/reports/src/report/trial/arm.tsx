import { group } from 'd3-array';
import { passAtK, passPowK, percent, type TrialRow } from '#libs/analysis/stats';
import { type Content, Facts, Link, List, Part, Table } from '#libs/reports/components';
import {
  count,
  describeCellEnergy,
  duration,
  fraction,
  intervalText,
  testsText,
  unscored,
} from '#libs/reports/words';
import { causeOf } from '../failures.js';
import type { ShownArm } from '../report-data.js';

/** Undefined for a trial that has no page. */
export type TrialLinks = (trialId: string) => string | undefined;

export function OutcomeText({ row }: { row: TrialRow }): Content {
  const [sign, tone] =
    row.status === 'ACCEPTED' ? ['✓', 'good'] : row.status === 'REJECTED' ? ['✗', 'bad'] : ['○', undefined];
  return (
    <span class={tone}>
      {sign} {causeOf(row)}
    </span>
  );
}

interface ArmPageProps {
  arm: ShownArm;
  labels: Map<string, string>;
  hrefOf: TrialLinks;
}

export function ArmPage({ arm: { number, name, cell }, labels, hrefOf }: ArmPageProps): Content {
  const { counts, interval, wilson, visiblePasses, fullPasses, acceptedPerHour, warnings } = cell;
  const byTask = [...group(cell.trials, ({ task }) => task)];
  const k = byTask.reduce((least, [, { length }]) => Math.min(least, length), Infinity);
  const chance = (value: number | null): Content => k > 1 && value !== null && percent(value);
  const entryOf = (row: TrialRow): Content => {
    const notes = [
      row.tests && `${testsText(row.tests)} tests`,
      row.wallMs !== null && duration(row.wallMs),
    ].filter(Boolean);
    return (
      <Link href={hrefOf(row.id)}>
        <OutcomeText row={row} /> {notes.length > 0 && <small>{notes.join(', ')}</small>}
      </Link>
    );
  };
  return (
    <article class="page" id={`arm-${number}`}>
      <nav>
        <a href="#matrix">← The report</a>
      </nav>
      <h1>{name}</h1>
      {labels.size > 0 && <Facts entries={[...labels].map(([label, value]) => [label, value || '""'])} />}
      <Facts
        entries={[
          ['Accepted', `${fraction(counts)}, of ${count(counts.planned)} planned`],
          ['Not scored', unscored(counts, cell.stopped) || 'none'],
          ['Tier', cell.tier],
          ['For tasks like these', cell.tasks > 1 && interval && intervalText(interval)],
          ['For these tasks only', wilson && intervalText(wilson)],
          [`pass@${k}: one of ${k}`, chance(passAtK(cell.taskCounts, k))],
          [`pass^${k}: all of ${k}`, chance(passPowK(cell.taskCounts, k))],
          ['Passed the visible checks', visiblePasses],
          ['Passed every check', fullPasses],
          ['Accepted per hour', acceptedPerHour && count(acceptedPerHour)],
          ['Energy per accepted', describeCellEnergy(cell)],
        ]}
      />
      <Table
        kind="trials"
        head={['Task', 'Trials']}
        rows={byTask.map(([task, rows]) => [task, rows.map(entryOf)])}
      />
      <Part title="Warnings">
        {warnings.length > 0 && <List items={warnings.map(({ message }) => message)} />}
      </Part>
    </article>
  );
}
