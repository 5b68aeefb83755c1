import { hash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { BadRequestException, NotFoundException, PayloadTooLargeException } from '@nestjs/common';
import type { Request, Response } from 'express';
import type { ArtifactStore } from '#libs/store/artifacts';
import { errorCode, sha256OfFile, withTemporaryFolder } from '#libs/host/system';
import { giveSignsOfLife } from './sign-of-life.js';

/** Most artifacts are smaller, and a file for each would cost more than storing it. */
const IN_MEMORY_BYTES = 256 * 1024;

export interface Content {
  bytes?: number;
  chunks: AsyncIterable<Buffer>;
}

/** Saves a request's body. It goes on to the store only once it is whole. */
export async function receiveFile(request: Request, file: string, maxBytes: number): Promise<void> {
  const bytes = Number(request.headers['content-length']);
  if (Number.isNaN(bytes)) throw new BadRequestException('An upload needs a Content-Length header');
  if (bytes > maxBytes)
    throw new PayloadTooLargeException(`The upload is over the limit of ${maxBytes / 1024 ** 2} MiB`);
  await pipeline(request, createWriteStream(file));
  // Unpacking, checking and storing a large upload can take minutes.
  giveSignsOfLife(request.res as Response);
}

/** Stores a request's body under a key, if it has the checksum. */
export async function storeUpload(
  store: ArtifactStore,
  request: Request,
  { key, sha256, maxBytes }: { key: string; sha256: string; maxBytes: number },
): Promise<object> {
  const requireMatch = (found: string): void => {
    if (found !== sha256) throw new BadRequestException('The upload does not match its checksum');
  };
  if (Number(request.headers['content-length']) <= IN_MEMORY_BYTES) {
    const bytes = await buffer(request);
    requireMatch(hash('sha256', bytes));
    await store.putBytes(key, bytes);
    return {};
  }
  return withTemporaryFolder(async (folder) => {
    const file = join(folder, 'upload');
    await receiveFile(request, file, maxBytes);
    requireMatch(await sha256OfFile(file));
    await store.put(key, file);
    return {};
  });
}

/** Always as a download: what an agent wrote must never be shown as a page of this origin. */
export async function sendContent({ bytes, chunks }: Content, response: Response): Promise<void> {
  response.set({
    'content-type': 'application/octet-stream',
    ...(bytes !== undefined && { 'content-length': String(bytes) }),
    'x-content-type-options': 'nosniff',
  });
  await pipeline(chunks, response);
}

export async function sendObject(store: ArtifactStore, key: string, response: Response): Promise<void> {
  const chunks = await store.get(key).catch((error: unknown) => {
    throw errorCode(error) === 'NoSuchKey'
      ? new NotFoundException(`The artifact store has no ${key}`)
      : error;
  });
  await sendContent({ chunks }, response);
}
