import { UseGuards } from '@nestjs/common';
import { Args, Mutation, Query, Resolver } from '@nestjs/graphql';
import { createAccessToken, listAccessTokens, revokeAccessToken } from '#libs/ledger';
import { nameSchema, parseValue } from '#libs/spec';
import { Farm } from '../farm.js';
import { AccessToken, NewAccessToken } from '../schema/access-token.js';
import { AdminGuard } from './admin.guard.js';

const NameArg = (): ParameterDecorator => Args('name', { type: () => String });

@Resolver()
@UseGuards(AdminGuard)
export class TokensResolver {
  constructor(private readonly farm: Farm) {}

  @Query(() => [AccessToken], { description: 'Those made with `createToken`.' })
  tokens(): Promise<AccessToken[]> {
    return listAccessTokens(this.farm.ledger);
  }

  @Mutation(() => NewAccessToken)
  createToken(
    @NameArg() name: string,
    @Args('readOnly', { type: () => Boolean, defaultValue: false }) readOnly: boolean,
  ): Promise<NewAccessToken> {
    return createAccessToken(this.farm.ledger, parseValue(nameSchema, name, 'name'), readOnly);
  }

  @Mutation(() => AccessToken)
  revokeToken(@NameArg() name: string): Promise<AccessToken> {
    return revokeAccessToken(this.farm.ledger, parseValue(nameSchema, name, 'name'));
  }
}
