import { constants, createWriteStream, openSync } from 'node:fs';
import { Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';

export const MAX_OUTPUT_BYTES = 64 * 1024 ** 2;

async function* firstBytes(
  chunks: AsyncIterable<Buffer>,
  onOutput: () => void,
): AsyncIterable<Buffer | string> {
  let room = MAX_OUTPUT_BYTES;
  for await (const chunk of chunks) {
    onOutput();
    if (room > 0) yield chunk.subarray(0, room);
    room -= chunk.length;
  }
  if (room < 0) yield `\n[trialfarm: ${-room} more bytes of output were dropped]\n`;
}

/**
 * Copies a named pipe to a log, and gives the end for a child to write to. Node's own pipes are
 * sockets, on which `echo >/dev/stderr` fails.
 */
export function logThroughPipe(
  pipe: string,
  log: string,
  onOutput: () => void,
): { descriptor: number; copied: Promise<void> } {
  const reading = openSync(pipe, constants.O_RDONLY | constants.O_NONBLOCK);
  const descriptor = openSync(pipe, 'w');
  const source = new Socket({ fd: reading, readable: true, writable: false });
  return { descriptor, copied: pipeline(firstBytes(source, onOutput), createWriteStream(log)) };
}
