import { createHash } from 'node:crypto';
import { type Artifact, fields, type FieldsSelection } from '#libs/client/graphql';
import type { UserClient } from '#libs/client/http';
import { describeBytes, InputError } from '#libs/core/spec';
import { plural } from '#libs/reports/words';

export const STORED = fields('name', 'bytes', 'sha256', 'url');
export type Stored = FieldsSelection<Artifact, typeof STORED>;

/** `number` counts from 1. Without it, the attempt that gave the status, or else the last. */
export function pickAttempt<Attempt extends { scored: boolean }>(
  attempts: Attempt[],
  number: number | undefined,
): Attempt | undefined {
  if (number === undefined) return attempts.find(({ scored }) => scored) ?? attempts.at(-1);
  if (number > attempts.length)
    throw InputError.of('--attempt', `the trial has ${plural(attempts.length, 'attempt')}`);
  return attempts[number - 1];
}

export function explainNoArtifacts(isSealed: boolean, attempt?: { ending: string | null }): string {
  if (!attempt) return 'It has no artifacts, since no attempt of it has run on this farm.';
  if (isSealed) return 'Its task is sealed, so its artifacts are withheld.';
  if (!attempt.ending) return 'Its artifacts come once the attempt has ended.';
  return 'It lists no artifacts. They are still on its node, were lost, or are withheld from a read-only token.';
}

export function describeSize(bytes: number): string {
  return bytes < 1024 ? `${bytes} B` : describeBytes(bytes);
}

/** `read` must take all of the content, which then is held against its checksum. */
export async function readArtifact(
  client: UserClient,
  { name, url, sha256 }: Stored,
  read: (content: AsyncIterable<Buffer>) => Promise<void>,
): Promise<void> {
  const hash = createHash('sha256');
  async function* hashed(content: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    for await (const chunk of content) {
      hash.update(chunk);
      yield chunk;
    }
  }
  // Behind a proxy the API may not know the address under which we reach it.
  const { pathname, search } = new URL(url);
  await client.download(pathname + search, (content) => read(hashed(content)));
  if (hash.digest('hex') !== sha256) throw new Error(`The stored ${name} does not match its checksum.`);
}
