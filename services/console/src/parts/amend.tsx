import type { Content } from '#libs/reports/components';
import { plural } from '#libs/reports/words';
import { api } from '../api/client.js';
import type { LiveExperiment } from '../api/experiment.js';
import { Action } from './action.js';

interface AmendProps {
  experiment: LiveExperiment;
  trialIds: string[];
  onDone?: () => void;
}

/** It offers only what the farm would accept. A rerun is amended through the experiment that it is for. */
export function AmendTrials({
  experiment: { id, finished, importedFrom, rerunOf },
  trialIds,
  onDone,
}: AmendProps): Content {
  if (rerunOf) return null;
  const which = trialIds.length === 1 ? 'this trial' : plural(trialIds.length, 'trial');
  const amend =
    (field: 'rerunTrials' | 'voidTrials') =>
    (reason: string): Promise<void> =>
      api.mutation({ [field]: { __args: { id, trialIds, reason }, revision: true } }).then(onDone);
  return (
    <>
      {finished && importedFrom === null && (
        <Action
          text="Rerun"
          question={{
            title: `Run ${which} again?`,
            text: 'The new result makes a new revision, which is marked as a mixed protocol. The first result stays readable.',
            confirm: 'Rerun',
            needsReason: true,
          }}
          act={amend('rerunTrials')}
        />
      )}
      <Action
        text="Void"
        question={{
          title: `Void ${which}?`,
          text: 'A voided trial is invalid in a new revision, and counts in no rate. The first result stays readable.',
          confirm: 'Void',
          needsReason: true,
        }}
        act={amend('voidTrials')}
      />
    </>
  );
}
