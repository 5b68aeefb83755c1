import { type CanActivate, type ExecutionContext, ForbiddenException, Injectable } from '@nestjs/common';
import { type GqlContextType, GqlExecutionContext } from '@nestjs/graphql';
import type { Caller } from './tokens.js';

@Injectable()
export class AdminGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const { caller } =
      context.getType<GqlContextType>() === 'graphql'
        ? GqlExecutionContext.create(context).getContext<{ caller: Caller }>()
        : context.switchToHttp().getRequest<{ caller: Caller }>();
    if (caller.role !== 'admin') throw new ForbiddenException('This token is read-only');
    return true;
  }
}
