import { hash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { BadRequestException, PayloadTooLargeException } from '@nestjs/common';
import type { Request, Response } from 'express';
import type { ArtifactStore } from '#libs/store/artifacts';
import { sha256OfFile, withTemporaryFolder } from '#libs/host/system';
import { giveSignsOfLife } from './sign-of-life.js';

/** Most artifacts are smaller, and a file for each would cost more than storing it. */
const IN_MEMORY_BYTES = 256 * 1024;
const READ_ONCE_BYTES = 8 * 1024 ** 2;

export interface Content {
  bytes?: number;
  chunks: AsyncIterable<Buffer> | Buffer[];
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

/** Reads it to its end. Null if it is too large to keep. */
async function keepIfSmall(content: AsyncIterable<Buffer>): Promise<Buffer[] | null> {
  let chunks: Buffer[] | null = [];
  let bytes = 0;
  for await (const chunk of content) {
    if ((bytes += chunk.length) > READ_ONCE_BYTES) chunks = null;
    chunks?.push(chunk);
  }
  return chunks;
}

/** It is checked before its first byte goes out. After that, no reader could be told why it breaks off. */
export async function sendObject(
  store: ArtifactStore,
  key: string,
  what: string,
  response: Response,
): Promise<void> {
  giveSignsOfLife(response);
  const kept = await keepIfSmall(store.read(key, what));
  if (!response.destroyed) await sendContent({ chunks: kept ?? store.read(key, what) }, response);
}
