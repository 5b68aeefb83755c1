import { fields } from '#libs/client/graphql';
import { type UserClient } from '#libs/client/http';
import { experimentSchema, InputError, parseValue, Problems, reviewSchema } from '#libs/core/spec';
import { pause, userPath, withTemporaryFolder } from '#libs/host/system';
import { readYamlFile } from '#libs/host/user-files';
import { withAgentFiles } from '../agent-files.js';
import { connect, nullIfPassing, queryExperiment } from '../connect.js';
import type { Output } from '../definitions/command.js';
import { resolveAloud } from '../ids.js';
import { renderResults } from '../results.js';
import { fetchResults } from '../results-query.js';
import { note, printResult } from '../terminal.js';

const POLL_MS = 1000;
const PROGRESS = {
  ...fields('finished', 'stateReason'),
  reviews: fields('id', 'finished', 'cancelled'),
  amendments: fields('finished'),
};

export interface ReviewOptions extends Output {
  agent?: string;
  model?: string;
  with?: string;
  calibrate?: boolean;
  again?: boolean;
}

/** The file holds what a spec's `review` does, with that key or without. */
async function readReview(client: UserClient, file: string): Promise<unknown> {
  const content = await readYamlFile(userPath(file), file, reviewSchema.or(experimentSchema));
  const given = content instanceof Object && 'review' in content ? content.review : content;
  const parsed = { review: parseValue(reviewSchema, given, file) };
  return withTemporaryFolder(async (scratch) => {
    const problems = new Problems();
    const { spec, uploads } = await withAgentFiles(
      { review: given },
      parsed,
      { path: userPath(file), shownAs: file },
      scratch,
      problems,
    );
    for (const { sha256, archive } of problems.orThrow(uploads)) await client.upload(sha256, archive);
    return spec.review;
  });
}

/** It outlasts a restart of the API. False if the review was cancelled. */
async function followReview(client: UserClient, id: string, reviewId: string): Promise<boolean> {
  for (let shown = null; ; await pause(POLL_MS)) {
    const answer = await queryExperiment(client, id, PROGRESS).catch(nullIfPassing);
    if (!answer) continue;
    const { finished, stateReason, reviews, amendments } = answer;
    const run = reviews.find((one) => one.id === reviewId);
    if (run?.finished && finished && amendments.every((amendment) => amendment.finished))
      return !run.cancelled;
    if (stateReason && stateReason !== shown) note(stateReason);
    shown = stateReason;
  }
}

/** Exits 1 if it was cancelled, or no reviewer gave a valid answer. */
export async function review(text: string, options: ReviewOptions): Promise<void> {
  const { agent, model, calibrate = false, again = false } = options;
  if (options.with !== undefined && (agent ?? model) !== undefined)
    throw InputError.of('--with', 'takes the place of --agent and --model');
  if ((agent === undefined) !== (model === undefined))
    throw InputError.of('--agent and --model', 'name both, or neither');
  const client = await connect();
  const id = await resolveAloud(client, text);
  const given =
    options.with === undefined ? agent && { agent, model } : await readReview(client, options.with);
  const { reviewExperiment: run } = await client.graphql.mutation({
    reviewExperiment: { __args: { id, review: given, calibrate, again }, id: true },
  });
  note(`Reviewing. Ctrl-C leaves it running; \`trialfarm cancel ${id}\` stops it.`);
  const isWhole = await followReview(client, id, run.id);
  const results = await fetchResults(client, id, options);
  printResult(options, results, renderResults(results));
  const { all, calibration = [] } = results.review ?? {};
  if (!isWhole || !(all?.reviewed || calibration.some(({ references }) => references > 0)))
    process.exitCode = 1;
}
