import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import {
  ARTIFACT,
  OUTPUT_PIECE_BYTES,
  type OutputAnswer,
  type OutputQuestion,
  type OutputStream,
} from '#libs/protocol';
import { pause } from '#libs/system';
import { spoolEntryOf, type Station } from './attempts.js';

const POLL_MS = 200;

async function answer(station: Station, { ticket, attemptId, from }: OutputQuestion): Promise<OutputAnswer> {
  const read = async (stream: OutputStream): Promise<string> => {
    const file = spoolEntryOf(station, attemptId).artifact(ARTIFACT[stream]);
    const range = { start: from[stream], end: from[stream] + OUTPUT_PIECE_BYTES - 1 };
    // The log is not there before the agent starts, or once it has been delivered.
    return (await buffer(createReadStream(file, range)).catch(() => Buffer.alloc(0))).toString('base64');
  };
  return { ticket, stdout: await read('stdout'), stderr: await read('stderr') };
}

/** Serves viewers until there are none. It reads the logs on disk, so an attempt never waits for it. */
export async function showOutput(station: Station): Promise<void> {
  for (let answers: OutputAnswer[] = []; !station.shutdown.aborted;) {
    const questions = await station.api.exchangeOutput(answers);
    if (!questions) return;
    const read = await Promise.all(questions.map((question) => answer(station, question)));
    answers = read.filter(({ stdout, stderr }) => stdout || stderr);
    if (answers.length === 0) await pause(POLL_MS, station.shutdown);
  }
}
