import { type Experiment, fields, type FieldsSelection } from '#libs/client/graphql';
import type { UserClient } from '#libs/client/http';
import { SPEED_RUN_PREFIX } from '#libs/core/protocol';
import { InputError } from '#libs/core/spec';
import { pause } from '#libs/host/system';
import { ACTIVITY, describeActivity } from '../activity-text.js';
import { connect, nullIfPassing } from '../connect.js';
import { resolveExperiment } from '../ids.js';
import { LiveLines } from '../live-lines.js';
import { describePreflight, type PreflightCheck } from '../preflight.js';
import { renderResults } from '../results.js';
import { COUNTS, fetchResults } from '../results-query.js';
import { printResult, seconds } from '../terminal.js';

const RECONNECT_MS = 1000;
const INDENT = ' '.repeat(9);

export const PROGRESS = {
  ...fields('state', 'stateReason', 'finished', 'awaitingEvaluation'),
  counts: COUNTS,
  preflight: {
    ...fields('kind', 'subject', 'place', 'stopped', 'details'),
    problems: fields('fatal', 'message'),
  },
};

type Snapshot = FieldsSelection<Experiment, typeof PROGRESS>;

function countDone({ counts: { planned: _planned, ...closed }, awaitingEvaluation }: Snapshot): number {
  return Object.values(closed).reduce((sum, count) => sum + count, awaitingEvaluation);
}

function describe(snapshot: Snapshot): string {
  const {
    state,
    counts: { planned, ...closed },
  } = snapshot;
  const parts = Object.entries({ ...closed, 'to evaluate': snapshot.awaitingEvaluation }).flatMap(
    ([status, count]) => (count > 0 ? [`${count} ${status}`] : []),
  );
  return `${state}  ${countDone(snapshot)}/${planned}  ${parts.join(', ')}`.trim();
}

/**
 * Asks again and again, where a subscription would not outlive a restart of the API. The API sets the pace.
 * False if all that is left waits for an evaluator.
 */
export async function followToEnd(client: UserClient, id: string): Promise<boolean> {
  const started = performance.now();
  const live = new LiveLines();
  const shown = { line: '', reason: null as string | null, checks: new Set<string>() };
  try {
    for (;;) {
      const answer = await client.graphql
        .query({ progress: { __args: { id }, ...PROGRESS }, activity: ACTIVITY })
        .catch((error: unknown) => (shown.line ? nullIfPassing(error) : Promise.reject(error as Error)));
      const snapshot = answer?.progress;
      if (snapshot === null) throw InputError.of(id, 'there is no such experiment');
      const line = snapshot ? describe(snapshot) : 'The farm does not answer. Waiting for it.';
      const stamped = `${seconds(started).padStart(7)}  ${line}`;
      const isOver =
        snapshot?.finished ||
        (snapshot?.awaitingEvaluation && countDone(snapshot) === snapshot.counts.planned);
      for (const check of ((snapshot?.preflight ?? []) as PreflightCheck[]).flatMap(describePreflight)) {
        if (!shown.checks.has(check)) live.keep(check);
        shown.checks.add(check);
      }
      if (live.isInPlace ? isOver : line !== shown.line) live.keep(stamped);
      if (snapshot?.stateReason && snapshot.stateReason !== shown.reason) live.keep(snapshot.stateReason);
      Object.assign(shown, { line, reason: snapshot?.stateReason ?? null });
      if (isOver) return snapshot.finished;
      const activity = answer ? describeActivity(answer.activity, id).map((text) => INDENT + text) : [];
      live.show(live.isInPlace ? [stamped, ...activity] : activity);
      if (!answer) await pause(RECONNECT_MS);
    }
  } finally {
    live.clear();
  }
}

/** Exits 1 if the experiment was cancelled, or ended without one scored trial. */
export async function watch(text: string, options: { json?: boolean }): Promise<void> {
  if (
    text.startsWith(SPEED_RUN_PREFIX) &&
    (await (await import('./speed.js')).steerSpeedRun('watch', text, options))
  )
    return;
  const client = await connect();
  const id = await resolveExperiment(client, text);
  const isFinished = await followToEnd(client, id);
  const results = await fetchResults(client, id, options);
  printResult(options, results, renderResults(results));
  if (!isFinished) return;
  if (results.state !== 'COMPLETED' || results.counts.accepted + results.counts.rejected === 0)
    process.exitCode = 1;
}
