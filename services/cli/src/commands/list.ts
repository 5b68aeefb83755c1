import { type Experiment, fields, type FieldsSelection } from '#libs/client/graphql';
import { EXPERIMENT_STATES } from '#libs/core/protocol';
import { pickValue } from '#libs/core/spec';
import { fraction, unscored } from '#libs/reports/words';
import { connect } from '../connect.js';
import type { PageOptions } from '../definitions/looking.js';
import { alignColumns, formatMoment } from '../layout.js';
import { printPages } from '../pages.js';
import { COUNTS } from '../results-query.js';

const HEAD = ['EXPERIMENT', 'STATE', 'SUBMITTED', 'ACCEPTED', ''];
const LISTED = {
  ...fields('id', 'name', 'state', 'finished', 'createdAt', 'revision', 'rerunOf', 'importedFrom'),
  counts: COUNTS,
};
type Listed = FieldsSelection<Experiment, typeof LISTED>;

export interface ListOptions extends PageOptions {
  state?: string;
  model?: string;
  agent?: string;
}

function toRow({ id, state, createdAt, counts, revision, rerunOf, importedFrom }: Listed): string[] {
  const notes = [
    unscored(counts),
    importedFrom !== null && 'imported',
    rerunOf && `a rerun for ${rerunOf}`,
    revision > 1 && `revision ${revision}`,
  ];
  return [id, state, formatMoment(String(createdAt)), fraction(counts), notes.filter(Boolean).join(', ')];
}

export async function list(search: string | undefined, options: ListOptions): Promise<void> {
  const { model, agent } = options;
  const state =
    options.state === undefined ? undefined : pickValue(options.state, EXPERIMENT_STATES, '--state');
  const { graphql } = await connect();
  await printPages<Listed>(
    {
      fetch: async (first, after) => {
        const __args = { first, after, search, state, model, agent };
        const pageInfo = fields('hasNextPage', 'endCursor');
        return (await graphql.query({ experiments: { __args, nodes: LISTED, pageInfo } })).experiments;
      },
      format: (listed, isFirstPage) => alignColumns([HEAD, ...listed.map(toRow)]).slice(isFirstPage ? 0 : 1),
      screenful: 30,
      empty:
        (search ?? state ?? model ?? agent ?? options.after)
          ? 'No experiment fits.'
          : 'There are no experiments yet. Try `trialfarm quickstart`.',
      describeShown: (shown) => `These are the newest ${shown}.`,
    },
    options,
  );
}
