import { Args, Context, Mutation, Query, Resolver } from '@nestjs/graphql';
import { createAccessToken, listAccessTokens, revokeAccessToken } from '#libs/store/ledger';
import { nameSchema, parseValue } from '#libs/core/spec';
import { hostAndPort } from '#libs/core/protocol';
import { LOOPBACK, reachableAddresses } from '#libs/host/system';
import { Backends } from '../backends.js';
import { Authority } from '../joining/authority.js';
import { Listening } from '../listening.js';
import { AccessToken, FarmAddresses, NewAccessToken } from '../schema/access-token.js';
import { Allow } from './guard.js';
import { hostOf } from './hosts.js';

const NameArg = (): ParameterDecorator => Args('name', { type: () => String });

@Resolver()
@Allow('admins')
export class TokensResolver {
  constructor(
    private readonly backends: Backends,
    private readonly authority: Authority,
    private readonly listening: Listening,
  ) {}

  @Query(() => FarmAddresses)
  addresses(@Context('origin') origin: string): FarmAddresses {
    const {
      TRIALFARM_ALLOWED_HOSTS: names,
      TRIALFARM_API_PORT: port,
      TRIALFARM_PUBLIC_URL: publicUrl,
    } = this.backends.settings;
    const { host, hasTls } = this.listening;
    const own = [...names, ...reachableAddresses(host)].map(
      (name) => `${hasTls ? 'https' : 'http'}://${hostAndPort(name, port)}`,
    );
    const urls = [publicUrl ?? origin, origin, ...own].filter(
      (url) => ![LOOPBACK, 'localhost'].includes(hostOf(url) ?? LOOPBACK),
    );
    return { urls: urls.length > 0 ? [...new Set(urls)] : [origin], ca: this.authority.certificate };
  }

  @Query(() => [AccessToken], { description: 'Those made with `createToken`.' })
  tokens(): Promise<AccessToken[]> {
    return listAccessTokens(this.backends.ledger);
  }

  @Mutation(() => NewAccessToken)
  createToken(
    @NameArg() name: string,
    @Args('readOnly', { type: () => Boolean, defaultValue: false }) readOnly: boolean,
  ): Promise<NewAccessToken> {
    return createAccessToken(this.backends.ledger, parseValue(nameSchema, name, 'name'), readOnly);
  }

  @Mutation(() => AccessToken)
  revokeToken(@NameArg() name: string): Promise<AccessToken> {
    return revokeAccessToken(this.backends.ledger, parseValue(nameSchema, name, 'name'));
  }
}
