import type { StatedDecision } from '#libs/analysis/stats';
import {
  ComparisonFacts,
  type Content,
  DecisionCard,
  Folded,
  InvalidPairs,
  TaskScoresTable,
} from '#libs/reports/components';

/** `said`: the warnings that the report gives for every arm. */
export function decisionsSection(
  decisions: StatedDecision[],
  said: Set<string>,
  hrefOf: (trialId: string) => string | undefined,
): Content {
  if (decisions.length === 0)
    return <p>No rule was set, so this report describes the results, and decides nothing.</p>;
  return decisions.map((decision) => (
    <DecisionCard decision={decision} said={said}>
      {decision.comparison.validPairs > 0 && (
        <Folded title="Each task">
          <ComparisonFacts comparison={decision.comparison} adjustedPValue={decision.adjustedPValue} />
          <TaskScoresTable tasks={decision.comparison.byTask} />
        </Folded>
      )}
      <InvalidPairs pairs={decision.comparison.invalid} hrefOf={hrefOf} />
    </DecisionCard>
  ));
}
