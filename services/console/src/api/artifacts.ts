import { useQuery, type UseQueryResult } from '@tanstack/preact-query';
import { TrialfarmError } from '#libs/client/graphql';
import { keepOnceRead } from './client.js';

/** Of one artifact, on a page. A download has all of it. */
export const MAX_SHOWN_BYTES = 2 * 1024 ** 2;
const DAMAGED_STATUS = 410;

export interface StoredFile {
  name: string;
  sha256: string;
  bytes: number;
  url: string;
}

/** At the page's own origin, whatever a proxy has told the API. */
export function addressOf({ url }: StoredFile): string {
  const { pathname, search } = new URL(url);
  return pathname + search;
}

async function readStart(artifact: StoredFile): Promise<string> {
  const response = await fetch(addressOf(artifact)).catch(({ message }: Error) => {
    throw new TrialfarmError({ message, extensions: { code: 'CONNECTION_LOST' } });
  });
  if (response.status === DAMAGED_STATUS)
    throw new Error(`The stored ${artifact.name} is missing or damaged.`);
  if (!response.ok) {
    const message = `${artifact.name} cannot be read: the API answered ${response.status}.`;
    throw response.status >= 500
      ? new TrialfarmError({ message, extensions: { code: 'INTERNAL_SERVER_ERROR' } })
      : new Error(message);
  }
  let left = MAX_SHOWN_BYTES;
  const start = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, stream): void {
      stream.enqueue(chunk.subarray(0, left));
      if ((left -= chunk.length) <= 0) stream.terminate();
    },
  });
  return new Response(response.body?.pipeThrough(start)).text();
}

/** Null where there is no such artifact. */
export function useArtifactText(artifact: StoredFile | undefined): UseQueryResult<string | null> {
  return useQuery({
    queryKey: ['artifact', artifact?.sha256],
    queryFn: async () => (artifact ? readStart(artifact) : null),
    staleTime: keepOnceRead,
  });
}
