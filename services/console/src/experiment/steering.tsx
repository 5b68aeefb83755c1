import type { ExperimentState } from '#libs/client/graphql';
import type { Content } from '#libs/reports/components';
import { api } from '../api/client.js';
import { Action } from '../parts/action.js';

const OPEN_STATES: ExperimentState[] = ['PREFLIGHT', 'RUNNING', 'PAUSED'];

export function SteerExperiment({
  experiment: { id, name, state },
}: {
  experiment: { id: string; name: string; state: ExperimentState };
}): Content {
  const steer = (field: `${'pause' | 'resume' | 'cancel'}Experiment`) => (): Promise<unknown> =>
    api.mutation({ [field]: { __args: { id }, state: true } });
  return (
    OPEN_STATES.includes(state) && (
      <>
        <Action
          text={state === 'PAUSED' ? 'Resume' : 'Pause'}
          act={steer(state === 'PAUSED' ? 'resumeExperiment' : 'pauseExperiment')}
        />
        <Action
          text="Cancel"
          question={{
            title: `Cancel ${name}?`,
            text: 'Its running attempts stop, and its other trials are skipped. Those that have ended keep their results. This cannot be undone.',
            confirm: 'Cancel the experiment',
          }}
          act={steer('cancelExperiment')}
        />
      </>
    )
  );
}
