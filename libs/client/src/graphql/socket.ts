import { CloseCode, createClient, type SubscribePayload } from 'graphql-ws';
import { type ApiProblem, failure, TrialfarmError } from './error.js';

const PING_MS = 15_000;
/** The socket is not read while this many events wait, so a slow reader holds up the server's sending, and no memory. */
const MAX_UNREAD = 16;

/** A browser's can only be closed. */
type Socket = { close(): void } & Partial<Record<'pause' | 'resume' | 'terminate', () => void>>;

function errorOf(thrown: unknown): TrialfarmError {
  if (thrown instanceof TrialfarmError) return thrown;
  if (Array.isArray(thrown)) return new TrialfarmError(thrown[0] as ApiProblem);
  const { code, reason, message } = thrown as { code?: number; reason?: string; message?: string };
  return code === Number(CloseCode.Forbidden)
    ? failure('UNAUTHENTICATED', 'The API does not accept this token')
    : failure('CONNECTION_LOST', `The connection to the API was lost: ${reason || message || code}`);
}

/** It does not connect again, which would repeat events. */
export async function* subscribe<Data>(
  url: string,
  authorization: string,
  webSocketImpl: unknown,
  operation: SubscribePayload,
  signal?: AbortSignal,
): AsyncIterable<Data> {
  const flow = { socket: null as Socket | null, unread: 0 };
  const client = createClient({
    url: url.replace(/^http/, 'ws'),
    webSocketImpl,
    connectionParams: { authorization },
    retryAttempts: 0,
    keepAlive: PING_MS,
    on: {
      opened: (socket) => void (flow.socket = socket as Socket),
      message: ({ type }) =>
        void (String(type) === 'next' && ++flow.unread >= MAX_UNREAD && flow.socket?.pause?.()),
    },
  });
  if (signal?.aborted) return;
  const events = client.iterate<Data>(operation);
  const end = (): void => void events.return?.();
  signal?.addEventListener('abort', end);
  try {
    for await (const { data, errors } of events) {
      if (errors?.[0]) throw new TrialfarmError(errors[0]);
      if (--flow.unread < MAX_UNREAD) flow.socket?.resume?.();
      yield data as Data;
    }
  } catch (error) {
    throw errorOf(error);
  } finally {
    signal?.removeEventListener('abort', end);
    if (flow.socket?.terminate) flow.socket.terminate();
    else flow.socket?.close();
  }
}
