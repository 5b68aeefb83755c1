import { fields } from '#libs/client/graphql';
import type { UserClient } from '#libs/client/http';
import { createClient, TrialfarmError } from '#libs/client/sdk';
import { InputError } from '#libs/core/spec';
import { pause } from '#libs/host/system';
import { type Checked, CHECKED, renderChecks } from '../checks.js';
import { connect } from '../connect.js';
import type { Output } from '../definitions/command.js';
import { resolveTrial } from '../ids.js';
import { note, plain, printResult } from '../terminal.js';
import { TranscriptPrinter, TURN, writeOut } from '../transcript-text.js';

const RECONNECT_MS = 1000;

export interface WatchTrialOptions extends Output {
  raw?: boolean;
  full?: boolean;
}

/** Starts `follow` again whenever the farm is back. It calls `heard` at each event. */
async function outlastRestarts(follow: (heard: () => void) => Promise<void>): Promise<void> {
  for (let isCutOff = false; ; await pause(RECONNECT_MS)) {
    try {
      return await follow(() => (isCutOff = false));
    } catch (error) {
      if (!(
        error instanceof TrialfarmError && ['CONNECTION_LOST', 'INTERNAL_SERVER_ERROR'].includes(error.code)
      ))
        throw error;
      if (!isCutOff) note(`${process.stdout.isTTY ? '\n' : ''}The farm does not answer. Waiting for it.`);
      isCutOff = true;
    }
  }
}

function followOutput(client: UserClient, id: string, { json }: Output): Promise<void> {
  const seen = { after: null as string | null, attemptId: '' };
  return outlastRestarts(async (heard) => {
    for await (const { trialOutput } of createClient({ ...client.farm, ...client.farm.tls }).subscription({
      trialOutput: {
        __args: { id, after: seen.after },
        ...fields('attemptId', 'node', 'stream', 'text', 'cursor'),
      },
    })) {
      heard();
      const { attemptId, node, stream, text, cursor } = trialOutput;
      if (attemptId !== seen.attemptId) note(`Attempt ${attemptId}, on ${node}:`);
      Object.assign(seen, { after: cursor, attemptId });
      const sink = stream === 'stdout' && !json ? process.stdout : process.stderr;
      await new Promise((written) => sink.write(plain(text.replaceAll('\r\n', '\n')), written));
    }
  });
}

/** False if there was no turn. After a lost connection all turns come again, and the printer passes over the old. */
async function followTurns(client: UserClient, id: string, options: WatchTrialOptions): Promise<boolean> {
  let shown = { attemptId: '', printer: new TranscriptPrinter(options) };
  await outlastRestarts(async (heard) => {
    for await (const { trialTurns } of createClient({ ...client.farm, ...client.farm.tls }).subscription({
      trialTurns: { __args: { id }, ...fields('attemptId', 'node'), turn: TURN },
    })) {
      heard();
      const { attemptId, node, turn } = trialTurns;
      if (attemptId !== shown.attemptId) {
        await writeOut(shown.printer.finish());
        note(`Attempt ${attemptId}, on ${node}:`);
        shown = { attemptId, printer: new TranscriptPrinter(options) };
      }
      await writeOut(shown.printer.add(turn));
    }
  });
  await writeOut(shown.printer.finish());
  return shown.attemptId !== '';
}

/**
 * Prints the conversation as it comes, and then the trial's checks and status. Under --raw it prints the agent's own
 * output instead, and under --json that goes to standard error.
 */
export async function watchTrial(text: string, options: WatchTrialOptions): Promise<void> {
  const client = await connect();
  const id = await resolveTrial(client, text);
  const read = async (): Promise<{ status: string; statusReason: string | null; attempts: Checked[] }> => {
    const { trial } = await client.graphql.query({
      trial: { __args: { id }, ...fields('id', 'status', 'statusReason'), attempts: CHECKED },
    });
    if (!trial)
      throw InputError.of(
        id,
        'there is no such trial; its id is EXPERIMENT/MODEL/AGENT/VARIANT/TASK/REPETITION',
      );
    return trial;
  };
  if ((await read()).status === 'PENDING') note('Waiting for it to start.');

  const hadTurns = !options.raw && !options.json && (await followTurns(client, id, options));
  // An agent that asks no model, or that fails at its start, has only its output to show.
  if (!hadTurns) await followOutput(client, id, options);
  const trial = await read();
  if (options.json) return printResult(options, trial, '');
  for (const line of trial.attempts.filter(({ scored }) => scored).flatMap(renderChecks)) note(line);
  note(`The trial is ${trial.status}. ${trial.statusReason ?? ''}`.trim());
}
