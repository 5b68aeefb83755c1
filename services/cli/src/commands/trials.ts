import { fields, type FieldsSelection, type Trial } from '#libs/client/graphql';
import { TRIAL_STATUSES } from '#libs/core/protocol';
import { pickValue } from '#libs/core/spec';
import { count, testsText } from '#libs/reports/words';
import { connect, queryExperiment } from '../connect.js';
import type { NameOptions, PageOptions } from '../definitions/looking.js';
import type { RevisionOptions } from '../definitions/results.js';
import { resolveExperiment } from '../ids.js';
import { alignColumns } from '../layout.js';
import { printPages } from '../pages.js';

const STATUS_WIDTH = 'ACCEPTED'.length;
const LISTED = {
  ...fields('id', 'model', 'agent', 'variant', 'task', 'repetition', 'status', 'statusReason', 'reusedFrom'),
  mainCause: fields('kind', 'code', 'title'),
  attempts: {
    ...fields('id', 'scored', 'node', 'ending', 'grade', 'wallMs'),
    tests: fields('passed', 'total'),
    findings: fields('code', 'severity'),
  },
};
type Listed = FieldsSelection<Trial, typeof LISTED>;

export interface TrialsOptions extends PageOptions, NameOptions, RevisionOptions {
  status?: string;
  finding?: string;
}

function toRow({ id, status, mainCause, attempts }: Listed): string[] {
  const { tests, findings = [] } = attempts.find(({ scored }) => scored) ?? {};
  const notes = [
    status === 'RUNNING' && attempts.length > 0 && `on ${attempts.at(-1)?.node}`,
    mainCause?.kind !== 'UNKNOWN' && mainCause?.title,
    mainCause?.kind === 'CHECKS' && tests && `${testsText(tests)} tests passed`,
    findings.flatMap(({ code }) => (code === mainCause?.code ? [] : code)).join(', '),
  ];
  return [status.padEnd(STATUS_WIDTH), id, notes.filter(Boolean).join('; ')];
}

export async function listTrials(text: string, options: TrialsOptions): Promise<void> {
  const { model, agent, variant, task, finding } = options;
  const status =
    options.status === undefined ? undefined : pickValue(options.status, TRIAL_STATUSES, '--status');
  const client = await connect();
  const id = await resolveExperiment(client, text);
  // Every page is of one revision.
  const { revision } =
    options.revision === undefined ? await queryExperiment(client, id, { revision: true }) : options;
  const filter = { status, model, agent, variant, task, finding, revision };
  await printPages<Listed>(
    {
      fetch: async (first, after) => {
        const page = { nodes: LISTED, pageInfo: fields('hasNextPage', 'endCursor') };
        return (
          await queryExperiment(client, id, { trials: { __args: { ...filter, first, after }, ...page } })
        ).trials;
      },
      format: (listed) => alignColumns(listed.map(toRow), '', ' '.repeat(STATUS_WIDTH + 4)),
      screenful: 100,
      empty: `No trial of ${id} fits.`,
      describeShown: async (shown) => {
        const { trials } = await queryExperiment(client, id, {
          trials: { __args: { ...filter, first: 0 }, total: true },
        });
        return `These are ${count(shown)} of ${count(trials.total)} trials.`;
      },
    },
    options,
  );
}
