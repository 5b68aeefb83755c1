import { fields } from '#libs/client/graphql';
import type { ArmFilter, DecisionRule } from '#libs/core/spec';
import { type Content, DecisionCard, type ShownDecision } from '#libs/reports/components';
import { experimentAddress, type Levels, prefixLevels } from '../addresses.js';
import { type LiveExperiment, useExperimentFields, useRevision } from '../api/experiment.js';
import { INTERVAL, WARNING } from '../api/fields.js';
import { Loaded } from '../parts/states.js';

const DECISION = {
  ...fields(
    'name',
    'outcome',
    'scope',
    'summary',
    'rule',
    'registered',
    'amended',
    'originalOutcome',
    'look',
    'ranOn',
  ),
  firstLook: fields('experimentId', 'outcome'),
  gates: fields('name', 'threshold', 'observed', 'passed'),
  intervals: { name: true, interval: INTERVAL },
  comparison: { ...fields('tasks', 'validPairs', 'invalidPairs', 'difference'), warnings: WARNING },
} as const;

function levelsOf({ labels, ...names }: ArmFilter): Levels {
  return { ...names, ...labels };
}

/** The comparison that the rule judges. */
function comparisonAddress(id: string, rule: DecisionRule, revision: number | undefined): string {
  return experimentAddress(id, 'compare', {
    ...prefixLevels('baseline', levelsOf(rule.baseline)),
    ...prefixLevels('candidate', levelsOf(rule.candidate)),
    ...Object.fromEntries(rule.mayDiffer.map((factor) => [factor, 'yes'])),
    measure: rule.measure === 'accepted' ? null : rule.measure,
    withinWall: rule.withinWall && `${rule.withinWall / 1000}s`,
    revision,
  });
}

export function Decisions({ experiment, said }: { experiment: LiveExperiment; said: Set<string> }): Content {
  const revision = useRevision();
  const query = useExperimentFields(experiment, { decisions: { __args: { revision }, ...DECISION } });
  return (
    <Loaded query={query}>
      {({ decisions }) =>
        decisions.length > 0 && (
          <section>
            <h2 class="unseen">Decisions</h2>
            {decisions.map((decision) => (
              <DecisionCard
                decision={decision as ShownDecision}
                said={said}
                href={comparisonAddress(experiment.id, decision.rule as DecisionRule, revision)}
              />
            ))}
          </section>
        )
      }
    </Loaded>
  );
}
