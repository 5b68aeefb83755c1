import type { Request } from 'express';

const FIRST_QUERY = `# In the Headers tab below, replace TOKEN with the one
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

export function wantsExplorer({ method, path, query, headers }: Request): boolean {
  const isPage = path === '/graphql' && (!query.query || headers.accept?.includes('text/html'));
  return method === 'GET' && Boolean(isPage);
}

/** Nest's own explorer loads from a CDN. This one works offline. */
export async function explorerPage(): Promise<string> {
  // Megabytes of script, which most farms never need in memory.
  const { renderGraphiQL } = await import('@graphql-yoga/render-graphiql');
  return renderGraphiQL({
    title: 'Trialfarm',
    endpoint: '/graphql',
    defaultQuery: FIRST_QUERY,
    defaultHeaders: JSON.stringify({ Authorization: 'Bearer TOKEN' }, null, 2),
    subscriptionsProtocol: 'WS',
    defaultEditorToolsVisibility: 'headers',
  });
}
