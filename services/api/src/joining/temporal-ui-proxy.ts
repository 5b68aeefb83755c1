import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { findTemporalWebOptions, openRequest, type TemporalTarget } from '#libs/host/system';
import type { Access } from '../access/authenticate.js';
import { checkOrigin, ISOLATING_HEADERS } from '../access/origin.js';
import { COOKIE_PREFIX } from '../access/sign-ins.js';

/** The UI asks for a workflow's details and its stack with a POST, which changes nothing. */
const WORKFLOW_QUERY = /^\/api\/v1\/namespaces\/[\w.-]+\/workflows\/[^/?]+\/query\/__\w+(\?|$)/;

function refuse(response: ServerResponse, status: number, message: string): void {
  // The Temporal UI shows this field.
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ message }));
}

function onlyReads({ method, url = '' }: IncomingMessage): boolean {
  return method === 'GET' || method === 'HEAD' || (method === 'POST' && WORKFLOW_QUERY.test(url));
}

async function relay(
  request: IncomingMessage,
  response: ServerResponse,
  ui: URL,
  target: TemporalTarget,
): Promise<void> {
  const { authorization: _token, cookie: cookies = '', ...rest } = request.headers;
  const cookie = cookies.split(/; */).filter((pair) => !pair.startsWith(COOKIE_PREFIX));
  const headers = { ...rest, cookie: cookie.join('; ') };
  const upstream = openRequest(ui, {
    ...findTemporalWebOptions(target, ui),
    method: request.method,
    path: request.url,
    headers,
  });
  response.on('close', () => upstream.request.destroy());
  request.pipe(upstream.request);
  const answer = await upstream.response;
  const passed = Object.entries(answer.headers).filter(
    ([name]) => !ISOLATING_HEADERS.has(name) && !name.startsWith('access-control-'),
  );
  await pipeline(answer, response.writeHead(answer.statusCode ?? 502, Object.fromEntries(passed)));
}

/** The Temporal UI: behind a full token, and for watching only. */
export function createTemporalUiProxy(
  uiUrl: string,
  target: TemporalTarget,
  { hosts, visitors }: Access,
): Server {
  const serve = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    response.setHeaders(ISOLATING_HEADERS);
    const refusal = hosts.check(request) ?? checkOrigin(request);
    if (refusal) return refuse(response, refusal.status, refusal.message);
    const caller = await visitors.identify(request);
    if (!caller || caller.role === 'node') return visitors.challenge(request, response);
    if (caller.role !== 'admin')
      return refuse(
        response,
        403,
        "This token is read-only, and workflows' histories may quote hidden tests.",
      );
    if (!onlyReads(request))
      return refuse(
        response,
        405,
        'The Temporal UI can only be watched. Act in the console, or with `trialfarm`.',
      );
    await relay(request, response, new URL(uiUrl), target);
  };
  return createServer((request, response) => {
    serve(request, response).catch(() =>
      response.headersSent ? response.destroy() : refuse(response, 502, 'Temporal is not answering.'),
    );
  });
}
