import {
  type CanActivate,
  createParamDecorator,
  type ExecutionContext,
  ForbiddenException,
  Injectable,
} from '@nestjs/common';
import { type GqlContextType, GqlExecutionContext } from '@nestjs/graphql';
import type { Caller } from './tokens.js';

function isAdmin(context: ExecutionContext): boolean {
  const { caller } =
    context.getType<GqlContextType>() === 'graphql'
      ? GqlExecutionContext.create(context).getContext<{ caller: Caller }>()
      : context.switchToHttp().getRequest<{ caller: Caller }>();
  return caller.role === 'admin';
}

/** Whether the caller's token is read-only. */
export const IsViewer = createParamDecorator((_: unknown, context: ExecutionContext) => !isAdmin(context));

@Injectable()
export class AdminGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    if (!isAdmin(context)) throw new ForbiddenException('This token is read-only');
    return true;
  }
}
