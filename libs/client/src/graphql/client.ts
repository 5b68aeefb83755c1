import { type ApiProblem, failure, TrialfarmError } from './error.js';
import {
  generateMutationOp,
  generateQueryOp,
  generateSubscriptionOp,
  type MutationGenqlSelection,
  type MutationResult,
  type QueryGenqlSelection,
  type QueryResult,
  type SubscriptionGenqlSelection,
  type SubscriptionResult,
} from './generated/index.js';
import { subscribe } from './socket.js';

export interface Operation {
  query: string;
  variables?: Record<string, unknown>;
}

export interface ClientOptions {
  /** The API's origin, or its GraphQL address. */
  url: string;
  /** Default: the sign-in of a page that the API itself has served. */
  token?: string;
  /** Default: the global one, which Node.js 20 lacks. */
  webSocket?: unknown;
  /** Gives the answer's JSON. Default: with `fetch`. */
  post?: (url: string, headers: Record<string, string>, body: string) => Promise<unknown>;
  /** Sends a query or a mutation, and gives its data. Default: with `post`. */
  send?: <Data>(operation: Operation) => Promise<Data>;
}

/** Each method takes the fields to select, with their arguments under `__args`. The result has just those. */
export interface Client {
  query<Fields extends QueryGenqlSelection>(fields: Fields): Promise<QueryResult<Fields>>;
  mutation<Fields extends MutationGenqlSelection>(fields: Fields): Promise<MutationResult<Fields>>;
  subscription<Fields extends SubscriptionGenqlSelection>(
    fields: Fields,
    /** The signal ends it, also while it waits for an event. */
    options?: { signal?: AbortSignal },
  ): AsyncIterable<SubscriptionResult<Fields>>;
}

function addressOf(url: string): string {
  return `${url.replace(/\/+(graphql\/*)?$/, '')}/graphql`;
}

/** Where the sign-in page leaves its key, in the localStorage of the API's origin. */
export const SIGN_IN_KEY = 'trialfarm-sign-in';

interface Page {
  location?: { origin: string };
  localStorage?: { getItem(name: string): string | null };
}

/** Read at each call, since another tab may have signed in anew. The key goes to no other origin. */
function authorizationOf({ url, token }: ClientOptions): string {
  const page = globalThis as Page;
  const isOwn = token === undefined && addressOf(url) === `${page.location?.origin}/graphql`;
  return `Bearer ${token ?? (isOwn ? page.localStorage?.getItem(SIGN_IN_KEY) : null) ?? ''}`;
}

async function postWithFetch(url: string, headers: Record<string, string>, body: string): Promise<unknown> {
  return (await fetch(url, { method: 'POST', headers, body })).json();
}

export async function postOperation<Data>(options: ClientOptions, operation: Operation): Promise<Data> {
  const url = addressOf(options.url);
  const headers = { authorization: authorizationOf(options), 'content-type': 'application/json' };
  const { post = postWithFetch } = options;
  const { data, errors: [error] = [] } = (await post(url, headers, JSON.stringify(operation)).catch(
    ({ message, cause }: Error) => {
      throw failure(
        'CONNECTION_LOST',
        `The API at ${url} did not answer: ${cause instanceof Error ? cause.message : message}`,
      );
    },
  )) as { data: Data; errors?: ApiProblem[] };
  if (error) throw new TrialfarmError(error);
  return data;
}

/** Its methods throw a TrialfarmError. */
export function createClient(options: ClientOptions): Client {
  const {
    url,
    webSocket,
    send = <Data>(operation: Operation): Promise<Data> => postOperation(options, operation),
  } = options;
  return {
    query: async (fields) => send(generateQueryOp(fields)),
    mutation: async (fields) => send(generateMutationOp(fields)),
    subscription: (fields, { signal } = {}) =>
      subscribe(addressOf(url), authorizationOf(options), webSocket, generateSubscriptionOp(fields), signal),
  };
}
