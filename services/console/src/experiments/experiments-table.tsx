import type { UseQueryResult } from '@tanstack/preact-query';
import { useContext } from 'preact/hooks';
import {
  type ExperimentPage,
  type ExperimentState,
  fields,
  type FieldsSelection,
} from '#libs/client/graphql';
import { type Content, Table } from '#libs/reports/components';
import { experimentAddress } from '../addresses.js';
import { api, useApi } from '../api/client.js';
import { ActivityContext, WorkContext } from '../api/farm.js';
import { COUNTS, PAGE_INFO } from '../api/fields.js';
import { Progress, StateBadge, Time } from '../parts/status.js';

const EXPERIMENTS_OFFERED = 100;
const LISTED = {
  nodes: { ...fields('id', 'name', 'state', 'createdAt', 'importedFrom', 'revision'), counts: COUNTS },
  pageInfo: PAGE_INFO,
} as const;
type Listed = FieldsSelection<ExperimentPage, typeof LISTED>;

interface Filter extends Partial<Record<'search' | 'after', string | null>> {
  first: number;
  state?: ExperimentState | null;
}

/** It reads again when an experiment comes, goes or changes its state. */
export function useExperiments(filter: Filter): UseQueryResult<Listed> {
  return useApi(
    ['experiments', filter],
    async () => (await api.query({ experiments: { __args: filter, ...LISTED } })).experiments,
    useContext(WorkContext).queueStamp,
  );
}

/** The newest, to choose one from. */
export function useOfferedExperiments(): Listed['nodes'] {
  return useExperiments({ first: EXPERIMENTS_OFFERED }).data?.nodes ?? [];
}

export function ExperimentsTable({ experiments }: { experiments: Listed['nodes'] }): Content {
  const queue = useContext(ActivityContext)?.queue ?? [];
  const rows = experiments.map(({ id, name, state, createdAt, importedFrom, revision, counts }) => [
    <>
      <a href={experimentAddress(id)}>{name}</a>
      <small>
        {id}
        {revision > 1 && `, revision ${revision}`}
      </small>
    </>,
    <StateBadge state={state} importedFrom={importedFrom} />,
    <Progress id={id} counts={queue.find(({ experimentId }) => experimentId === id)?.counts ?? counts} />,
    <Time at={createdAt} />,
  ]);
  return <Table kind="wide listing" head={['Experiment', 'State', 'Progress', 'Submitted']} rows={rows} />;
}
