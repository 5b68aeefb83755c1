import type { Server } from 'node:http';
import { GraphQLError, type GraphQLSchema } from 'graphql';
import { CloseCode, type Context } from 'graphql-ws';
import { type Extra, useServer } from 'graphql-ws/use/ws';
import { WebSocketServer } from 'ws';
import type { Access } from './access/authenticate.js';
import { checkOrigin } from './access/origin.js';
import type { Caller } from './access/tokens.js';
import { contextOf } from './graphql-http.js';
import { admitQuery } from './limits/query.js';
import type { RateLimit } from './limits/rate.js';

const MAX_MESSAGE_BYTES = 256 * 1024;
const MAX_SOCKETS = 200;
const MAX_OPERATIONS = 20;
/** A client that has stopped reading answers no ping either, and is dropped after this long. */
const SILENCE_MS = 5 * 60_000;

type Connection = Context<Record<string, unknown> | undefined, Extra & { caller?: Caller }>;

/** A browser cannot set a socket's headers, so it sends a parameter. The explorer nests that under `headers`. */
function readAuthorization({ connectionParams: params, extra }: Connection): unknown {
  const given = { ...params, ...(params?.headers as object | undefined) } as Record<string, unknown>;
  return given.Authorization ?? given.authorization ?? extra.request.headers.authorization;
}

/** Serves the graphql-ws protocol, under the same limits as HTTP. */
export function serveSockets(
  http: Server,
  schema: GraphQLSchema,
  { hosts, tokens }: Access,
  rate: RateLimit,
): void {
  const sockets = new WebSocketServer({ noServer: true, path: '/graphql', maxPayload: MAX_MESSAGE_BYTES });
  http.on('upgrade', (request, socket, head) => {
    if (hosts.check(request) ?? checkOrigin(request))
      return void socket
        .on('error', () => undefined)
        .end('HTTP/1.1 403 Forbidden\r\n\r\n', () => socket.destroy());
    if (sockets.clients.size >= MAX_SOCKETS) return void socket.destroy();
    sockets.handleUpgrade(request, socket, head, (client) => sockets.emit('connection', client, request));
  });

  /** Asked again at each operation and each event, since the token may have been revoked. */
  const isWelcome = async (connection: Connection): Promise<boolean> => {
    const { extra } = connection;
    const caller = await tokens.identify(readAuthorization(connection), extra.request);
    extra.caller = caller && caller.role !== 'node' ? caller : undefined;
    if (!extra.caller) extra.socket.close(CloseCode.Forbidden, 'Forbidden');
    return Boolean(extra.caller);
  };

  useServer<Connection['connectionParams'], { caller: Caller }>(
    {
      schema,
      onConnect: isWelcome,
      onNext: async (connection) => void (await isWelcome(connection)),
      // What a subscription throws after its start passes no filter.
      onError: (_connection, _id, _payload, errors) =>
        errors.map((error) =>
          error.originalError && !error.extensions.code
            ? { ...error.toJSON(), extensions: { code: 'INTERNAL_SERVER_ERROR' } }
            : error.toJSON(),
        ),
      context: ({ extra }) => contextOf(extra.caller as Caller, extra.request),
      async onSubscribe(connection, _id, { query, variables }) {
        if (!(await isWelcome(connection))) return [new GraphQLError('This token has been revoked')];
        const refusal = await rate.count(connection.extra.caller as Caller);
        if (refusal) return [new GraphQLError(refusal.message, { extensions: { code: refusal.code } })];
        if (Object.keys(connection.subscriptions).length > MAX_OPERATIONS)
          return [new GraphQLError(`A socket may have ${MAX_OPERATIONS} operations at once`)];
        try {
          return admitQuery(schema, query, variables ?? {});
        } catch (error) {
          return [error as GraphQLError];
        }
      },
    },
    sockets,
    SILENCE_MS,
  );
}
