import { isDeepStrictEqual } from 'node:util';
import type { UserClient } from '#libs/client';
import { plural } from '#libs/report';
import { type Counts, countsOf } from '#libs/stats';
import { connect, requireExperiment } from '../connect.js';
import type { RevisionOptions } from '../menu/results.js';
import { printResult, progress } from '../terminal.js';

const PROBLEMS_SHOWN = 100;
const PAGE = `query ($id: ID!, $revision: Int, $after: String, $first: Int, $isFirst: Boolean!) { experiment(id: $id) {
  counts(revision: $revision) @include(if: $isFirst) { ...counts }
  verification(revision: $revision, after: $after, first: $first) {
    artifacts bytes problems counts { ...counts } pageInfo { hasNextPage endCursor }
  } } }
  fragment counts on Counts { planned accepted rejected invalid errored skipped }`;

interface Findings {
  artifacts: number;
  bytes: number;
  counts: Counts;
  problems: string[];
}

interface Page {
  counts?: Counts;
  verification: Findings & { pageInfo: { hasNextPage: boolean; endCursor: string | null } };
}

async function readAll(client: UserClient, variables: object): Promise<Findings & { stored?: Counts }> {
  const all: Findings = { artifacts: 0, bytes: 0, counts: countsOf([]), problems: [] };
  let [after, stored]: [string | null, Counts?] = [null];
  for (;;) {
    const answer: { experiment: Page } = await client.graphql(PAGE, { ...variables, after, isFirst: !after });
    const { artifacts, bytes, counts, problems, pageInfo } = answer.experiment.verification;
    stored ??= answer.experiment.counts;
    all.artifacts += artifacts;
    all.bytes += bytes;
    all.problems.push(...problems);
    for (const name of Object.keys(counts) as (keyof Counts)[]) all.counts[name] += counts[name];
    if (!pageInfo.hasNextPage) return { ...all, stored };
    after = pageInfo.endCursor;
  }
}

export async function verify(id: string, options: RevisionOptions): Promise<void> {
  const client = await connect();
  const experiment = await requireExperiment(client, id);
  const variables = {
    id,
    revision: options.revision ?? experiment.revision,
    first: experiment.importedFrom ? 1000 : 20,
  };
  const { stored, ...found } = await progress(`Verifying ${id}`, () => readAll(client, variables));
  const { artifacts, bytes, counts, problems } = found;
  // The counts of a running experiment move while it is read.
  if (experiment.finished && !isDeepStrictEqual(stored, counts))
    problems.unshift(`The counts are stored as ${JSON.stringify(stored)}.`);
  const { planned, ...closed } = counts;
  const lines = [
    ...problems.slice(0, PROBLEMS_SHOWN),
    `Read ${plural(artifacts, 'artifact')}, of ${(bytes / 1024 ** 2).toFixed(1)} MiB.`,
    `${plural(planned, 'trial')} in revision ${variables.revision}: ${Object.entries(closed)
      .map(([status, count]) => `${count} ${status}`)
      .join(', ')}.`,
    problems.length > 0 ? `${plural(problems.length, 'problem')}.` : 'Everything agrees.',
  ];
  printResult(
    options,
    { id, revision: variables.revision, ok: problems.length === 0, ...found },
    lines.join('\n'),
  );
  if (problems.length > 0) process.exitCode = 1;
}
