import { fields } from '#libs/client/graphql';
import { type Content, Costs, EngineUseTable, MeasuredSpeeds } from '#libs/reports/components';
import { type LiveExperiment, useExperimentFields, useRevision } from '../api/experiment.js';
import { RATED, SPEED } from '../api/fields.js';
import { Card } from '../parts/page.js';
import { Loaded } from '../parts/states.js';
import { BY_ARM, linkArms } from './arms.js';

const COSTS = fields(
  'medianWallMs',
  'acceptedPerHour',
  'promptTokensPerAccepted',
  'falseCompletions',
  'joulesPerAccepted',
  'energyScopes',
);

export function TimeTab({ experiment }: { experiment: LiveExperiment }): Content {
  const revision = useRevision();
  const query = useExperimentFields(experiment, {
    matrix: { __args: { rows: BY_ARM, revision }, cells: { ...RATED, ...COSTS } },
    engineUse: { __scalar: true },
    speeds: SPEED,
  });
  return (
    <Loaded query={query}>
      {({ matrix, engineUse, speeds }) => (
        <>
          <Card title="Time and tokens">
            <Costs arms={linkArms(experiment.id, matrix.cells, revision)} axes={[]} />
          </Card>
          {engineUse.length > 0 && (
            <Card title="How much the engines worked">
              <EngineUseTable uses={engineUse} />
            </Card>
          )}
          {speeds.length > 0 && (
            <Card title="Measured speed of each node">
              <MeasuredSpeeds speeds={speeds} />
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}
