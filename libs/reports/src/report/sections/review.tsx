import { isBlockedPass, summariseReviews, tallyReviews } from '#libs/analysis/review';
import { type Content, Folded, Link, List, ReviewTableView } from '#libs/reports/components';
import { plural, reviewNotice, reviewTables } from '#libs/reports/words';
import type { ReportData, ShownArm } from '../report-data.js';
import type { TrialLinks } from '../trial/arm.js';

const PASSES_SHOWN = 200;

export function reviewSection(data: ReportData, arms: ShownArm[], hrefOf: TrialLinks): Content {
  const summary = summariseReviews(data);
  if (!summary) return null;
  const blocked = arms.flatMap(({ name, cell }) =>
    cell.trials.filter(isBlockedPass).map((row) => ({ ...row, name })),
  );
  const passes = blocked.slice(0, PASSES_SHOWN).map(({ id, name, task, repetition, review }) => {
    const { summary: what, proven } = review?.defects.find(({ severity }) => severity === 'blocker') ?? {};
    return (
      <>
        <Link href={hrefOf(id)}>
          {name}: {task}, repetition {repetition}
        </Link>
        . {what}
        {!proven && ' (unproven)'}
      </>
    );
  });
  const invented = summary.calibration.flatMap(({ reviewer, invented: own }) =>
    own.map(({ task, summary: what }) => `${reviewer}, in ${task}: ${what}`),
  );
  const tables = reviewTables(
    summary,
    arms.map(({ name, cell }) => [name, tallyReviews(cell.trials)]),
  );
  return [
    <p>{reviewNotice(summary)}</p>,
    tables.map((table, index) => [
      <ReviewTableView table={table} />,
      index === 0 && passes.length > 0 && (
        <Folded title={`The ${plural(blocked.length, 'passing trial')} with a blocker`}>
          <List items={passes} />
        </Folded>
      ),
      table.title === 'Calibration' && invented.length > 0 && (
        <Folded title="What was reported in references">
          <List items={invented} />
        </Folded>
      ),
    ]),
  ];
}
