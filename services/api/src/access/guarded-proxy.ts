import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { RequestOptions } from 'node:https';
import { pipeline } from 'node:stream/promises';
import { openRequest } from '#libs/host/system';
import type { Refusal } from '../refusal.js';
import type { Access } from './authenticate.js';
import { checkOrigin, ISOLATING_HEADERS } from './origin.js';
import { COOKIE_PREFIX } from './sign-ins.js';
import type { User } from './tokens.js';

type Reason = Pick<Refusal, 'status' | 'message'>;

/** Another program's pages, which check nobody themselves. */
interface Upstream {
  url: URL;
  findOptions(): RequestOptions;
  /** Null lets the user's request through. */
  check?(user: User, request: IncomingMessage): Reason | null;
  /** What a user is told while it does not answer. */
  whenDown: string;
}

function refuse(response: ServerResponse, { status, message }: Reason): void {
  // The Temporal UI and Grafana show this field.
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ message }));
}

async function relay(request: IncomingMessage, response: ServerResponse, upstream: Upstream): Promise<void> {
  const { authorization: _token, cookie: cookies = '', ...rest } = request.headers;
  const cookie = cookies.split(/; */).filter((pair) => !pair.startsWith(COOKIE_PREFIX));
  const headers = { ...rest, cookie: cookie.join('; ') };
  const call = openRequest(upstream.url, {
    ...upstream.findOptions(),
    method: request.method,
    path: request.url,
    headers,
  });
  response.on('close', () => call.request.destroy());
  request.pipe(call.request);
  const answer = await call.response;
  const passed = Object.entries(answer.headers).filter(
    ([name]) => !ISOLATING_HEADERS.has(name) && !name.startsWith('access-control-'),
  );
  await pipeline(answer, response.writeHead(answer.statusCode ?? 502, Object.fromEntries(passed)));
}

/** Serves those pages to the farm's users, behind the checks of the API's own pages. */
export function createGuardedProxy(upstream: Upstream, { hosts, visitors }: Access): Server {
  const serve = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    response.setHeaders(ISOLATING_HEADERS);
    const foreign = hosts.check(request) ?? checkOrigin(request);
    if (foreign) return refuse(response, foreign);
    const caller = await visitors.identify(request);
    if (!caller || caller.role === 'node') return visitors.challenge(request, response);
    const reason = upstream.check?.(caller, request);
    if (reason) return refuse(response, reason);
    await relay(request, response, upstream);
  };
  return createServer((request, response) => {
    serve(request, response).catch(() =>
      response.headersSent
        ? response.destroy()
        : refuse(response, { status: 502, message: upstream.whenDown }),
    );
  });
}
