// A large answer, such as a matrix of every task and arm, would hold the API's thread for seconds if it were read,
// resolved or written in one go.

import { setImmediate as yieldThread } from 'node:timers/promises';
import { stringifyChunked } from '@discoveryjs/json-ext';

const CHARS_RESOLVED_IN_A_TURN = 16 * 1024;
const CHARS_WRITTEN_IN_A_TURN = 256 * 1024;

/** Takes a list whose items a worker thread has written as JSON. GraphQL resolves each item when its promise settles. */
export function readInTurns<Item>(texts: string[]): Promise<Item>[] {
  let turn = Promise.resolve();
  let chars = 0;
  return texts.map((text) => {
    if (chars >= CHARS_RESOLVED_IN_A_TURN) {
      turn = turn.then(() => yieldThread());
      chars = 0;
    }
    chars += text.length;
    return turn.then(() => JSON.parse(text) as Item);
  });
}

export async function stringifyInTurns(value: unknown): Promise<string> {
  let json = '';
  for (const chunk of stringifyChunked(value, { highWaterMark: CHARS_WRITTEN_IN_A_TURN })) {
    if (json) await yieldThread();
    json += chunk;
  }
  return json;
}
