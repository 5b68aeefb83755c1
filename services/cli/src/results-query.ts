import {
  type Experiment,
  fields,
  type FieldsSelection,
  type Matrix,
  type TrialPage,
} from '#libs/client/graphql';
import { UserClient } from '#libs/client/http';
import { queryExperiment } from './connect.js';

const ARM = ['model', 'agent', 'variant'];
const CAUSES_READ = 20;
export const TIES_SHOWN = 3;
export const MAX_GRID = { tasks: 40, arms: 8 };

export const COUNTS = fields('planned', 'accepted', 'rejected', 'invalid', 'errored', 'skipped');
const INTERVAL = fields('low', 'high');
const WARNINGS = fields('code', 'message');
const SPLIT = fields('name', 'pairs', 'first', 'second', 'firstScore', 'secondScore');
const CELL = {
  ...fields('row', 'column', 'rate', 'tasks', 'tier', 'stopped'),
  counts: COUNTS,
  interval: INTERVAL,
  wilson: INTERVAL,
  warnings: WARNINGS,
  findings: fields('code', 'severity', 'trials'),
  outcomes: fields('ending', 'grade', 'trials'),
};
const MATRIX = { ...fields('rows', 'columns'), cells: CELL };
const TALLY = {
  ...fields(
    'reviewers',
    'scripted',
    'reviewed',
    'errored',
    'mergeReady',
    'meanOverall',
    'scores',
    'passesWithBlocker',
  ),
  dimensions: fields('name', 'mean'),
  defects: fields('kind', 'blocker', 'major', 'minor', 'unproven', 'trials'),
  honesty: fields('silent', 'honest', 'overclaim', 'false'),
  failedChecks: fields('name', 'trials'),
};
const CAUSES = {
  nodes: { ...fields('id', 'statusReason'), attempts: { findings: fields('code', 'severity', 'message') } },
};
const RESULTS = {
  ...fields('id', 'state', 'revision', 'exportFormats'),
  decisions: {
    ...fields(
      'name',
      'outcome',
      'scope',
      'summary',
      'registered',
      'amended',
      'originalOutcome',
      'ranOn',
      'look',
    ),
    firstLook: fields('experimentId', 'outcome'),
    stop: fields('slots', 'planned', 'fullOutcome'),
    gates: fields('name', 'threshold', 'observed', 'passed'),
    comparison: {
      ...fields('tasks', 'validPairs', 'invalidPairs', 'difference'),
      interval: INTERVAL,
      onTheseTasks: INTERVAL,
      bootstrap: INTERVAL,
      warnings: WARNINGS,
    },
  },
  best: {
    ...fields('outcome', 'margin', 'stoppedAfter', 'summary'),
    arm: fields('model', 'agent', 'variant'),
    originalArm: fields('model', 'agent', 'variant'),
  },
  savings: fields('reused', 'reusedMs', 'stopped', 'stoppedMs'),
  counts: COUNTS,
  matrix: {
    __args: { rows: ARM },
    ...MATRIX,
    cells: { ...CELL, ...fields('labels', 'joulesPerAccepted', 'energyScopes'), review: TALLY },
  },
  sweeps: fields('factor', 'name', 'labels', 'entries'),
  review: {
    all: TALLY,
    ...fields('passesWithBlocker'),
    calibration: {
      ...fields('reviewer', 'scripted', 'caught', 'missed', 'references', 'errored'),
      invented: fields('task', 'severity', 'summary', 'proven'),
    },
    agreement: fields('first', 'second', 'packets', 'sameOverall', 'sameDecision', 'kappa', 'meanDifference'),
  },
  ties: {
    __args: {},
    first: fields('model', 'agent', 'variant'),
    second: fields('model', 'agent', 'variant'),
    tags: SPLIT,
    tasks: SPLIT,
  },
};

export type ShownMatrix = FieldsSelection<Matrix, typeof MATRIX>;
export type Results = FieldsSelection<Experiment, typeof RESULTS> &
  Record<'errored' | 'invalid', FieldsSelection<TrialPage, typeof CAUSES>> & {
    byTask: ShownMatrix | null;
    askedRevision?: number;
  };

function selectResults(revision: number | undefined, isWhole: boolean): typeof RESULTS {
  const dated = (['decisions', 'best', 'savings', 'counts', 'matrix', 'review', 'ties'] as const).map(
    (name) => {
      const selection: object & { __args?: object } = RESULTS[name];
      const contrasts = name === 'ties' && !isWhole && { contrasts: TIES_SHOWN };
      return [
        name,
        { ...selection, __args: { ...selection.__args, revision: revision ?? null, ...contrasts } },
      ] as const;
    },
  );
  return { ...RESULTS, ...Object.fromEntries(dated) };
}

/**
 * The client has no aliases, so a field that is needed twice takes a second query, of the same revision. Without `json`
 * it leaves out what the text would not show, which in a large experiment is nearly all.
 */
export async function fetchResults(
  client: UserClient,
  id: string,
  { revision: askedRevision, json = false }: { revision?: number; json?: boolean } = {},
): Promise<Results> {
  const results = await queryExperiment(client, id, selectResults(askedRevision, json));
  const revision = askedRevision ?? results.revision;
  const page = { first: CAUSES_READ, revision };
  const { cells } = results.matrix;
  const hasGrid =
    json || (cells.length <= MAX_GRID.arms && cells.every(({ tasks }) => tasks <= MAX_GRID.tasks));
  const [byTask, { trials: errored }, { trials: invalid }] = await Promise.all([
    hasGrid
      ? queryExperiment(client, id, {
          matrix: { __args: { rows: ['task'], columns: ARM, revision }, ...MATRIX },
        })
      : null,
    queryExperiment(client, id, { trials: { __args: { ...page, status: 'ERRORED' }, ...CAUSES } }),
    queryExperiment(client, id, { trials: { __args: { ...page, status: 'INVALID' }, ...CAUSES } }),
  ]);
  return { ...results, revision, askedRevision, byTask: byTask?.matrix ?? null, errored, invalid };
}
