import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { BadRequestException, NotFoundException, PayloadTooLargeException } from '@nestjs/common';
import type { Request, Response } from 'express';
import type { ArtifactStore } from '#libs/artifacts';

/** Saves a request's body. It goes on to the store only once it is whole. */
export async function receiveFile(request: Request, file: string, maxBytes: number): Promise<void> {
  const bytes = Number(request.headers['content-length']);
  if (Number.isNaN(bytes)) throw new BadRequestException('An upload needs a Content-Length header');
  if (bytes > maxBytes)
    throw new PayloadTooLargeException(`The upload is over the limit of ${maxBytes / 1024 ** 2} MiB`);
  await pipeline(request, createWriteStream(file));
}

/** Always as a download: what an agent wrote must never be shown as a page of this origin. */
export async function sendObject(store: ArtifactStore, key: string, response: Response): Promise<void> {
  const bytes = await store.sizeOf(key);
  if (bytes === null) throw new NotFoundException(`The artifact store has no ${key}`);
  const content = await store.get(key);
  response.set({
    'content-type': 'application/octet-stream',
    'content-length': String(bytes),
    'x-content-type-options': 'nosniff',
  });
  await pipeline(content, response);
}
