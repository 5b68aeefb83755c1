import type { Request, RequestHandler } from 'express';
import type { Caller, Tokens } from './tokens.js';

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
    const caller = await tokens.identify(request.headers.authorization);
    if (caller && (caller.role === 'node') === request.path.startsWith('/node/')) {
      Object.assign(request, { caller });
      return next();
    }
    const message = caller
      ? 'This token is not meant for that address'
      : 'Send the header "Authorization: Bearer TOKEN", with the token that `trialfarm status` prints';
    const code = caller ? 'FORBIDDEN' : 'UNAUTHENTICATED';
    response.status(caller ? 403 : 401).json({ errors: [{ message, extensions: { code } }] });
  };
}
