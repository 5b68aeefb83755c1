import type { UseQueryResult } from '@tanstack/preact-query';
import { ArmIntervals, Aside, type Content } from '#libs/reports/components';
import { describeBest, describeSavings } from '#libs/reports/words';
import { type LiveExperiment, useRevision } from '../api/experiment.js';
import { Card } from '../parts/page.js';
import { Loaded } from '../parts/states.js';
import { linkArms } from './arms.js';
import { Decisions } from './decisions.js';
import { ArmMatrix } from './matrix.js';
import { LimitationsCard, listLeadingWarnings, type Overview } from './overview.js';

export interface TabProps {
  experiment: LiveExperiment;
  overview: UseQueryResult<Overview>;
}

export function ResultsTab({ experiment, overview }: TabProps): Content {
  const revision = useRevision();
  return (
    <>
      <Decisions
        experiment={experiment}
        said={new Set(listLeadingWarnings(overview.data).map(({ message }) => message))}
      />
      <Loaded query={overview}>
        {(data) => {
          const { tiers, factors, matrix, best } = data;
          const savings = describeSavings(data.savings, experiment.counts.planned);
          return (
            <>
              {best && (
                <Card title="The best arm">
                  <p>{describeBest(best)}</p>
                </Card>
              )}
              <div class="beside-each-other">
                <Card title="Matrix">
                  <ArmMatrix
                    experiment={experiment}
                    factors={factors.map(({ name }) => name)}
                    byArm={matrix}
                  />
                  {savings && <Aside>{savings}</Aside>}
                </Card>
                <Card title="Intervals of accepted trials">
                  <ArmIntervals arms={linkArms(experiment.id, matrix.cells, revision)} tiers={tiers} />
                </Card>
              </div>
              <LimitationsCard overview={data} />
            </>
          );
        }}
      </Loaded>
    </>
  );
}
