import type { Request, RequestHandler } from 'express';
import { PROTOCOL_HEADER, PROTOCOL_VERSION, REFUSALS } from '#libs/protocol';
import { type Caller, PASSWORD_PROMPT, type Tokens } from './tokens.js';

export type CallerRequest = Request & { caller: Caller };

const EXPLORER_QUERY = `# In the Headers tab below, replace TOKEN with the one
# that \`trialfarm status\` prints. Then re-fetch the
# schema, with the arrows at the lower left.
{
  experiments(first: 5) {
    nodes {
      id
      state
      matrix(rows: ["model"]) {
        cells {
          row
          rate
          counts { accepted rejected invalid errored }
          warnings { code }
        }
      }
    }
  }
}
`;

function isOpen({ method, path }: Request): boolean {
  // An artifact's address carries a signature of its own.
  return (method === 'GET' || method === 'HEAD') && (path === '/health' || path.startsWith('/artifacts/'));
}

function wantsExplorer({ method, path, query, headers }: Request): boolean {
  const isPage =
    path === '/' || (path === '/graphql' && (!query.query || headers.accept?.includes('text/html')));
  return method === 'GET' && Boolean(isPage);
}

interface Refusal {
  status: number;
  code: string;
  message: string;
}

function refusalOf(caller: Caller | null, request: Request): Refusal | null {
  const isForNodes = /^\/node\//i.test(request.path);
  if (!caller) {
    const message = isForNodes
      ? 'The farm does not know this node: it was revoked, or its name was given out again. It needs a new join file from `trialfarm invite`.'
      : 'Send the header "Authorization: Bearer TOKEN", with the token that `trialfarm status` prints';
    return { status: REFUSALS.unknownToken, code: 'UNAUTHENTICATED', message };
  }
  if ((caller.role === 'node') !== isForNodes)
    return { status: 403, code: 'FORBIDDEN', message: 'This token is not meant for that address' };
  const version = Number(request.headers[PROTOCOL_HEADER] ?? 0);
  if (!isForNodes || version === PROTOCOL_VERSION) return null;
  const message = `This node speaks protocol ${version}, and the farm speaks ${PROTOCOL_VERSION}. Upgrade Trialfarm on the ${version > PROTOCOL_VERSION ? 'farm' : 'node'}.`;
  return { status: REFUSALS.otherProtocol, code: 'OTHER_PROTOCOL', message };
}

/** Stands before everything else, so that no body is read for a caller without a token. */
export function door(tokens: Tokens): RequestHandler {
  return async (request, response, next) => {
    if (isOpen(request)) return next();
    if (wantsExplorer(request)) {
      // Megabytes of script, which most farms never need in memory.
      const { renderGraphiQL } = await import('@graphql-yoga/render-graphiql');
      const defaultHeaders = JSON.stringify({ Authorization: 'Bearer TOKEN' }, null, 2);
      const options = {
        title: 'Trialfarm',
        endpoint: '/graphql',
        defaultQuery: EXPLORER_QUERY,
        defaultHeaders,
      };
      return void response.type('html').send(
        renderGraphiQL({
          ...options,
          subscriptionsProtocol: 'WS',
          defaultEditorToolsVisibility: 'headers',
        }),
      );
    }
    // A browser sends its password again by itself, so that opens nothing but these pages.
    if (request.method === 'GET' && /^\/reports(\/|$)/.test(request.path)) {
      if (tokens.identifyBrowser(request.headers.authorization)) return next();
      const { challenge, message } = PASSWORD_PROMPT;
      return void response.status(401).set('www-authenticate', challenge).type('text').send(message);
    }
    const caller = await tokens.identify(request.headers.authorization);
    const refusal = refusalOf(caller, request);
    if (!refusal) {
      Object.assign(request, { caller });
      return next();
    }
    const { status, code, message } = refusal;
    response.status(status).json({ errors: [{ message, extensions: { code } }] });
  };
}
