import type { UserClient } from '#libs/client/http';
import { InputError } from '#libs/core/spec';
import { messageOf } from '#libs/host/system';
import type { Layout } from '#libs/reports/report';
import { pickAttempt } from '../artifacts.js';
import { connect, queryTrial } from '../connect.js';
import type { RevisionOptions } from '../definitions/results.js';
import { readChangedFiles } from '../diff-summary.js';
import { fetchGrid, formatGrid } from '../grid-text.js';
import { resolveExperiment, resolveTrial } from '../ids.js';
import { renderResults } from '../results.js';
import { fetchResults } from '../results-query.js';
import { note, printResult, printText } from '../terminal.js';
import { printTranscript, readTranscriptPages, type ShownTurn } from '../transcript-text.js';
import { formatTrial, SHOWN_TRIAL } from '../trial-text.js';

export interface ShowOptions extends RevisionOptions, Partial<Layout> {
  attempt?: number;
  full?: boolean;
  transcript: boolean;
}

async function showExperiment(client: UserClient, id: string, options: ShowOptions): Promise<void> {
  const results = await fetchResults(client, id, options);
  const grid = (options.rows ?? options.columns) && (await fetchGrid(client, results, options));
  printResult(options, { ...results, grid }, renderResults(results, grid && formatGrid(grid)));
}

async function readTurns(client: UserClient, attemptId: string): Promise<ShownTurn[]> {
  const all: ShownTurn[] = [];
  for await (const { turns } of readTranscriptPages(client, attemptId)) all.push(...turns);
  return all;
}

async function showTrial(client: UserClient, id: string, options: ShowOptions): Promise<void> {
  const trial = await queryTrial(client, id, options.revision, SHOWN_TRIAL);
  const attempt = pickAttempt(trial.attempts, options.attempt);
  // A damaged artifact must not hide what the ledger knows.
  const changes = await readChangedFiles(client, attempt?.artifacts ?? []).catch((error: unknown) => {
    note(`Its changes cannot be read: ${messageOf(error)}`);
    return null;
  });
  const told = options.transcript && attempt?.artifacts.length ? attempt : null;
  if (options.json) {
    const transcript = told && (await readTurns(client, told.id));
    return printResult(options, { ...trial, attemptId: attempt?.id ?? null, changes, transcript }, '');
  }
  await printText(`${formatTrial(trial, attempt, changes)}\n${told ? '\nTranscript\n\n' : ''}`);
  if (told) await printTranscript(client, told.id, options);
  else if (trial.status === 'RUNNING') note('To follow it: trialfarm watch --trial TRIAL');
}

/** Only a trial's id has a slash. */
export async function show(text: string, options: ShowOptions): Promise<void> {
  const isTrial = text.includes('/');
  if (isTrial && (options.rows ?? options.columns))
    throw InputError.of('--rows and --columns', 'are for an experiment, not for a trial');
  if (!isTrial && (options.attempt ?? options.full))
    throw InputError.of('--attempt and --full', 'are for a trial, not for an experiment');
  const client = await connect();
  return isTrial
    ? showTrial(client, await resolveTrial(client, text), options)
    : showExperiment(client, await resolveExperiment(client, text), options);
}
