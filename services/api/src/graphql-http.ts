import { ApolloDriver, type ApolloDriverConfig } from '@nestjs/apollo';
import type { RequestHandler } from 'express';
import { GraphQLError, type GraphQLSchema } from 'graphql';
import type { IncomingMessage } from 'node:http';
import type { CallerRequest } from './access/authenticate.js';
import { originOf } from './access/origin.js';
import type { Caller } from './access/tokens.js';
import { stringifyInTurns } from './in-turns.js';
import { parseBoundedJson } from './limits/body.js';
import { admitQuery } from './limits/query.js';
import { rememberLiterals } from './typed-numbers.js';

export function contextOf(
  caller: Caller,
  request: IncomingMessage,
): { caller: Caller; origin: string; request: IncomingMessage } {
  return { caller, origin: originOf(request), request };
}

export const GRAPHQL_OPTIONS: ApolloDriverConfig = {
  driver: ApolloDriver,
  autoSchemaFile: true,
  transformSchema: rememberLiterals,
  graphiql: false,
  introspection: true,
  // A query that came by its hash would not be weighed.
  persistedQueries: false,
  includeStacktraceInErrorResponses: false,
  stringifyResult: stringifyInTurns,
  stopOnTerminationSignals: false,
  fieldResolverEnhancers: ['filters'],
  context: ({ req }: { req: CallerRequest }) => contextOf(req.caller, req),
};

export function queryLimits(schemaOf: () => GraphQLSchema): RequestHandler {
  return ({ method, body, originalUrl }, response, next) => {
    // As Apollo reads it. Express's own parser passes over all but the first thousand keys.
    const search = Object.fromEntries(new URL(originalUrl, 'http://api').searchParams);
    const { query, variables } = ((method === 'POST' ? body : search) ?? {}) as Record<string, unknown>;
    const values =
      variables && typeof variables === 'string' ? parseBoundedJson(Buffer.from(variables)) : variables;
    try {
      if (typeof query === 'string') admitQuery(schemaOf(), query, values as Record<string, unknown>);
    } catch (error) {
      if (!(error instanceof GraphQLError)) throw error;
      return void response.status(400).json({ errors: [error] });
    }
    next();
  };
}
