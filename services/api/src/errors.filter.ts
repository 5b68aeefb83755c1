import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import type { GqlContextType } from '@nestjs/graphql';
import type { Response } from 'express';
import { GraphQLError } from 'graphql';
import { DAMAGED_STATUS } from '#libs/core/protocol';
import { InputError } from '#libs/core/spec';
import { type Logger, messageOf } from '#libs/host/system';
import { DamagedObjectError } from '#libs/store/artifacts';
import { refuse } from './refusal.js';

const CODES: Record<number, string> = {
  400: 'BAD_USER_INPUT',
  403: 'FORBIDDEN',
  404: 'NOT_FOUND',
  409: 'CONFLICT',
  [DAMAGED_STATUS]: 'DAMAGED',
  413: 'TOO_LARGE',
};

function statusOf(error: unknown): number {
  if (error instanceof InputError) return 400;
  if (error instanceof DamagedObjectError) return DAMAGED_STATUS;
  return error instanceof HttpException ? error.getStatus() : 500;
}

/** Gives every error one shape, over GraphQL and plain HTTP alike. */
@Catch()
export class ErrorsFilter implements ExceptionFilter {
  constructor(private readonly log: Logger) {}

  catch(error: unknown, host: ArgumentsHost): GraphQLError | undefined {
    const status = statusOf(error);
    if (status >= 500) this.log.error({ err: error }, 'A request failed');
    const message = messageOf(error).trim();
    const problems = error instanceof InputError ? error.problems.slice(0, 1000) : undefined;
    const extensions = { code: CODES[status] ?? 'INTERNAL_SERVER_ERROR', problems };
    if (host.getType<GqlContextType>() === 'graphql') return new GraphQLError(message, { extensions });

    const response = host.switchToHttp().getResponse<Response>();
    if (response.headersSent) response.destroy();
    else refuse(response, { status, message, ...extensions });
    return undefined;
  }
}
