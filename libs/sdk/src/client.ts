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

export interface ClientOptions {
  /** The API's origin, or its GraphQL address. Default: TRIALFARM_URL. */
  url?: string;
  /** Default: TRIALFARM_TOKEN. */
  token?: string;
}

/** Each method takes the fields to select, with their arguments under `__args`. The result has just those. */
export interface Client {
  query<Fields extends QueryGenqlSelection>(fields: Fields): Promise<QueryResult<Fields>>;
  mutation<Fields extends MutationGenqlSelection>(fields: Fields): Promise<MutationResult<Fields>>;
  subscription<Fields extends SubscriptionGenqlSelection>(
    fields: Fields,
  ): AsyncIterable<SubscriptionResult<Fields>>;
}

async function post<Data>(url: string, authorization: string, operation: object): Promise<Data> {
  const headers = { authorization, 'content-type': 'application/json' };
  const { data, errors: [error] = [] } = (await fetch(url, {
    method: 'POST',
    headers,
    body: JSON.stringify(operation),
  })
    .then((response) => response.json())
    .catch(({ message, cause }: Error) => {
      throw failure(
        'CONNECTION_LOST',
        `The API at ${url} did not answer: ${cause instanceof Error ? cause.message : message}`,
      );
    })) as { data: Data; errors?: ApiProblem[] };
  if (error) throw new TrialfarmError(error);
  return data;
}

/** Its methods throw a TrialfarmError. */
export function createClient({
  url = process.env.TRIALFARM_URL,
  token = process.env.TRIALFARM_TOKEN,
}: ClientOptions = {}): Client {
  if (!url || !token)
    throw failure('BAD_USER_INPUT', 'Give a url and a token, or set TRIALFARM_URL and TRIALFARM_TOKEN');
  const [address, authorization] = [`${url.replace(/\/+(graphql\/*)?$/, '')}/graphql`, `Bearer ${token}`];
  return {
    query: async (fields) => post(address, authorization, generateQueryOp(fields)),
    mutation: async (fields) => post(address, authorization, generateMutationOp(fields)),
    subscription: (fields) => subscribe(address, authorization, generateSubscriptionOp(fields)),
  };
}
