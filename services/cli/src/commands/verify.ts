import { fields } from '#libs/client/graphql';
import { isDeepStrictEqual } from 'node:util';
import type { UserClient } from '#libs/client/http';
import { plural } from '#libs/reports/words';
import { type Counts, countByStatus } from '#libs/analysis/stats';
import { connect, queryExperiment } from '../connect.js';
import type { RevisionOptions } from '../definitions/results.js';
import { resolveExperiment } from '../ids.js';
import { COUNTS } from '../results-query.js';
import { printResult, progress } from '../terminal.js';

const PROBLEMS_SHOWN = 100;
const TRIALS_AT_ONCE = 20;
const PAGE = {
  ...fields('artifacts', 'bytes', 'problems'),
  counts: COUNTS,
  pageInfo: fields('hasNextPage', 'endCursor'),
};

interface Findings {
  artifacts: number;
  bytes: number;
  counts: Counts;
  problems: string[];
}

async function readAll(client: UserClient, id: string, revision: number, first: number): Promise<Findings> {
  const all: Findings = { artifacts: 0, bytes: 0, counts: countByStatus([]), problems: [] };
  for (const __args = { revision, first, after: null as string | null }; ;) {
    const { verification } = await queryExperiment(client, id, { verification: { __args, ...PAGE } });
    const { artifacts, bytes, counts, problems, pageInfo } = verification;
    all.artifacts += artifacts;
    all.bytes += bytes;
    all.problems.push(...problems);
    for (const name of Object.keys(counts) as (keyof Counts)[]) all.counts[name] += counts[name];
    if (!pageInfo.hasNextPage) return all;
    __args.after = pageInfo.endCursor;
  }
}

/** The first of those that `verify` would print. */
export async function listProblems(client: UserClient, id: string, revision: number): Promise<string[]> {
  return (await readAll(client, id, revision, TRIALS_AT_ONCE)).problems.slice(0, PROBLEMS_SHOWN);
}

export async function verify(text: string, options: RevisionOptions): Promise<void> {
  const client = await connect();
  const id = await resolveExperiment(client, text);
  const experiment = await queryExperiment(client, id, {
    ...fields('finished', 'revision', 'importedFrom'),
    counts: { __args: { revision: options.revision }, ...COUNTS },
  });
  const { revision = experiment.revision } = options;
  const stored = experiment.counts;
  const found = await progress(`Verifying ${id}`, () =>
    readAll(client, id, revision, experiment.importedFrom ? 1000 : TRIALS_AT_ONCE),
  );
  const { artifacts, bytes, counts, problems } = found;
  // The counts of a running experiment move while it is read.
  if (experiment.finished && !isDeepStrictEqual(stored, counts))
    problems.unshift(`The counts are stored as ${JSON.stringify(stored)}.`);
  const { planned, ...closed } = counts;
  const lines = [
    ...problems.slice(0, PROBLEMS_SHOWN),
    `Read ${plural(artifacts, 'artifact')}, of ${(bytes / 1024 ** 2).toFixed(1)} MiB.`,
    `${plural(planned, 'trial')} in revision ${revision}: ${Object.entries(closed)
      .map(([status, count]) => `${count} ${status}`)
      .join(', ')}.`,
    problems.length > 0 ? `${plural(problems.length, 'problem')}.` : 'Everything agrees.',
  ];
  printResult(options, { id, revision, ok: problems.length === 0, ...found }, lines.join('\n'));
  if (problems.length > 0) process.exitCode = 1;
}
