import type { UseQueryResult } from '@tanstack/preact-query';
import { useContext } from 'preact/hooks';
import {
  type Experiment,
  type ExperimentGenqlSelection,
  fields,
  type FieldsSelection,
} from '#libs/client/graphql';
import { useAddress } from '../addresses.js';
import { api, queries, useApi } from './client.js';
import { WorkContext } from './farm.js';
import { COUNTS } from './fields.js';
import { useSubscription } from './subscription.js';

const PROGRESS = {
  ...fields(
    'id',
    'name',
    'state',
    'stateReason',
    'finished',
    'revision',
    'createdAt',
    'importedFrom',
    'rerunOf',
  ),
  ...fields('exportFormats'),
  counts: COUNTS,
  amendments: fields('kind', 'finished'),
  reviews: fields('finished'),
} as const;

export type LiveExperiment = FieldsSelection<Experiment, typeof PROGRESS> & {
  /** It changes whenever a result may have. */
  stamp: string;
  /** The ids of its trials that run now. */
  running: string[];
};

/** A repeat waits for the look that all viewers share, so more viewers do not load the database more. */
async function readExperiment<Fields extends ExperimentGenqlSelection>(
  id: string,
  selected: Fields,
  isRepeat: boolean,
): Promise<FieldsSelection<Experiment, Fields>> {
  const field = isRepeat ? 'progress' : 'experiment';
  const answer: Record<string, unknown> = await api.query({ [field]: { ...selected, __args: { id } } });
  if (!answer[field]) throw new Error(`There is no experiment "${id}".`);
  return answer[field] as FieldsSelection<Experiment, Fields>;
}

export function useLiveExperiment(
  id: string,
): Pick<UseQueryResult, 'error' | 'refetch'> & { data: LiveExperiment | undefined } {
  const key = ['progress', id];
  const { data, error, refetch } = useApi(key, () => readExperiment(id, PROGRESS, false));
  useSubscription(
    id,
    (signal) =>
      api.subscription({ experimentProgress: { __args: { id, endless: true }, ...PROGRESS } }, { signal }),
    ({ experimentProgress }) => queries.setQueryData(key, experimentProgress),
  );
  const running = useContext(WorkContext).running.flatMap(({ experimentId, trialId }) =>
    experimentId === id ? trialId : [],
  );
  return { error, refetch, data: data && { ...data, running, stamp: JSON.stringify(data) } };
}

/** Some fields of an experiment, kept up to date. */
export function useExperimentFields<Fields extends ExperimentGenqlSelection>(
  { id, stamp }: { id: string; stamp?: string },
  selected: Fields,
): UseQueryResult<FieldsSelection<Experiment, Fields>> {
  return useApi(['experiment', id, selected], (isRepeat) => readExperiment(id, selected, isRepeat), stamp);
}

/** Undefined stands for the newest. Links within an experiment carry it on. */
export function useRevision(): number | undefined {
  return useAddress().getNumber('revision') ?? undefined;
}
