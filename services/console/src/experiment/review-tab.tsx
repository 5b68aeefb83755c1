import type { ReviewSummary, ReviewTally } from '#libs/analysis/review';
import { type Content, Folded, List, ReviewTableView } from '#libs/reports/components';
import { plural, reviewNotice, reviewTables } from '#libs/reports/words';
import { trialAddress } from '../addresses.js';
import { type LiveExperiment, useExperimentFields, useRevision } from '../api/experiment.js';
import { ALL } from '../api/fields.js';
import { Card } from '../parts/page.js';
import { Empty, Loaded } from '../parts/states.js';
import { BY_ARM, linkArms } from './arms.js';

const TALLY = {
  ...ALL,
  reviewers: true,
  scores: true,
  defects: ALL,
  dimensions: ALL,
  failedChecks: ALL,
  honesty: ALL,
} as const;

export function ReviewTab({ experiment }: { experiment: LiveExperiment }): Content {
  const revision = useRevision();
  const query = useExperimentFields(experiment, {
    review: {
      __args: { revision },
      passesWithBlocker: true,
      all: TALLY,
      agreement: ALL,
      calibration: { ...ALL, caught: true, missed: true, invented: ALL },
    },
    matrix: { __args: { rows: BY_ARM, revision }, cells: { row: true, review: TALLY } },
  });
  return (
    <Loaded query={query}>
      {({ review: given, matrix }) => {
        // The schema has the kinds of defect as plain text.
        const review = given as ReviewSummary | null;
        if (!review)
          return (
            <Empty title="This revision has no review.">
              A review makes a new revision once it has finished.
            </Empty>
          );
        const tallies = linkArms(experiment.id, matrix.cells, revision).map(
          ({ name, cell }): [string, ReviewTally | null] => [name, cell.review as ReviewTally | null],
        );
        const blocked = review.passesWithBlocker.map((id) => (
          <a href={trialAddress(id, { tab: 'details', revision })}>{id}</a>
        ));
        return (
          <Card title="Blind review">
            <p>{reviewNotice(review)}</p>
            {reviewTables(review, tallies).map((table) => (
              <ReviewTableView table={table} />
            ))}
            {blocked.length > 0 && (
              <Folded title={`The ${plural(blocked.length, 'passing trial')} with a blocker`}>
                <List items={blocked} />
              </Folded>
            )}
          </Card>
        );
      }}
    </Loaded>
  );
}
