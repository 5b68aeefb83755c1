import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import type { NodeClient } from '#libs/client';
import type { Weights } from '#libs/spec';

export type WeightsSource = Pick<NodeClient, 'readWeights'>;

/** The weights cannot be had on this node, however long it waits for the farm. */
export class WeightsError extends Error {
  override readonly name = 'WeightsError';
}

const READ_BYTES = 1024 ** 2;

export interface Download {
  source: WeightsSource;
  hash: string;
  index: number;
  file: Weights['files'][number];
  /** The file gets this name only once it is whole and verified. */
  path: string;
  signal: AbortSignal;
}

/** Goes on from what an earlier try left. The checksum is taken as the bytes pass, in constant memory. */
export async function download({ source, hash, index, file, path, signal }: Download): Promise<void> {
  const partial = `${path}.partial`;
  const checksum = createHash('sha256');
  const output = await open(partial, 'a');
  try {
    let fromByte = 0;
    for await (const chunk of createReadStream(partial, {
      highWaterMark: READ_BYTES,
      signal,
    }) as AsyncIterable<Buffer>) {
      checksum.update(chunk);
      fromByte += chunk.length;
    }
    const append = async (content: Readable): Promise<void> => {
      for await (const chunk of content as AsyncIterable<Buffer>) {
        const written = output.appendFile(chunk);
        checksum.update(chunk);
        await written;
      }
    };
    if (fromByte < file.bytes) await source.readWeights({ hash, index, fromByte }, signal, append);
    await output.sync();
  } finally {
    await output.close();
  }
  const actual = checksum.digest('hex');
  if (actual === file.sha256) return rename(partial, path);
  await rm(partial);
  throw new WeightsError(`${file.name} arrived with the checksum ${actual}, not the pushed ${file.sha256}`);
}
