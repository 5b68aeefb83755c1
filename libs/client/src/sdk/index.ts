// What the package exports under Node.js.

import { json } from 'node:stream/consumers';
import WebSocket from 'ws';
import { FARM_SERVER_NAME, type Login } from '#libs/core/protocol';
import { findRemoteFarm, messageOf, openRequest } from '#libs/host/system';
import {
  type Client,
  createClient as createPortableClient,
  type ClientOptions as PortableOptions,
  TrialfarmError,
} from '../graphql/index.js';

export { type Client, type Problem, TrialfarmError } from '../graphql/index.js';
export type * from '../graphql/generated/schema.js';

export interface ClientOptions {
  /** The API's origin, or its GraphQL address. Default: TRIALFARM_URL, or else that of `trialfarm login`. */
  url?: string;
  /** Default: TRIALFARM_TOKEN, or else that of `trialfarm login`, if it is for this farm. */
  token?: string;
  /** The farm's own authority, as a login file has it. Default: that of `trialfarm login`, if it is for this farm. */
  ca?: string;
}

function findFarm(options: ClientOptions): Login {
  let message = 'Give a url and a token, set TRIALFARM_URL and TRIALFARM_TOKEN, or run `trialfarm login`';
  try {
    const farm = findRemoteFarm(options);
    if (farm) return farm;
  } catch (error) {
    message += `. ${messageOf(error)}`;
  }
  throw new TrialfarmError({ message, extensions: { code: 'BAD_USER_INPUT' } });
}

/** `fetch` cannot be told whom to trust. */
function trust(ca: string): Pick<PortableOptions, 'post' | 'webSocket'> {
  const tls = { ca, servername: FARM_SERVER_NAME };
  return {
    async post(url, headers, body): Promise<unknown> {
      const { request, response } = openRequest(new URL(url), { method: 'POST', headers, ...tls });
      request.end(body);
      return json(await response);
    },
    webSocket: class extends WebSocket {
      constructor(url: string, protocol: string) {
        super(url, protocol, tls);
      }
    },
  };
}

/** Its methods throw a TrialfarmError. */
export function createClient(options: ClientOptions = {}): Client {
  const { url, token, ca } = findFarm(options);
  return createPortableClient({ url, token, webSocket: WebSocket, ...(ca && trust(ca)) });
}
