import type { IncomingMessage } from 'node:http';
import { ForbiddenException } from '@nestjs/common';
import { Args, Context, Query, Resolver } from '@nestjs/graphql';
import { InputError } from '#libs/core/spec';
import { Backends } from '../backends.js';
import { Viewer } from '../schema/viewer.js';
import { Allow } from './guard.js';
import { peerOf } from './peer.js';
import { SignIns } from './sign-ins.js';
import type { User } from './tokens.js';

const LOCAL_PATH = /^\/[!-~]{0,2000}$/;

@Resolver()
@Allow('users')
export class ViewerResolver {
  constructor(
    private readonly backends: Backends,
    private readonly signIns: SignIns,
  ) {}

  @Query(() => Viewer)
  viewer(@Context('caller') { name, role, signIn }: User, @Context('origin') origin: string): Viewer {
    const uiUrl = role === 'admin' ? this.findTemporalUi(origin) : null;
    return {
      name,
      role: role === 'admin' ? 'FULL' : 'READ_ONLY',
      signedInUntil: signIn?.expiresAt ?? null,
      temporalUiUrl: uiUrl && `${uiUrl}/namespaces/${this.backends.dispatcher.namespace}`,
    };
  }

  @Query(() => String, {
    description:
      "An address that signs one browser in with the caller's token, within 5 minutes, and leads to `path`.",
  })
  async signInUrl(
    @Context('caller') { tokenHash, signIn }: User,
    @Context('origin') origin: string,
    @Context('request') request: IncomingMessage,
    @Args('path', { type: () => String, defaultValue: '/console/' }) path: string,
    @Args('sameUser', {
      type: () => Boolean,
      defaultValue: false,
      description:
        "Refuse other users of the farm's machine, who can read the address in a browser's command line.",
    })
    sameUser: boolean,
  ): Promise<string> {
    if (signIn) throw new ForbiddenException('A sign-in cannot make another, or it would never expire');
    if (!LOCAL_PATH.test(path)) throw InputError.of('path', 'expected an encoded path, such as /console/');
    const onlyFor = sameUser ? await peerOf(request.socket) : undefined;
    return origin + this.signIns.offer({ tokenHash, path, byPassword: false, onlyFor });
  }

  /** At the host by which the caller knows the farm, since the cookie is that host's. */
  private findTemporalUi(origin: string): string | null {
    const { settings } = this.backends;
    const { TRIALFARM_SHARED_UI_PORT: port, TRIALFARM_PUBLIC_TEMPORAL_UI_URL: publicUrl } = settings;
    const url = URL.parse(origin);
    if (!settings.TRIALFARM_TEMPORAL_UI_URL || !port || !url) return null;
    if (publicUrl && URL.parse(settings.TRIALFARM_PUBLIC_URL ?? '')?.host === url.host) return publicUrl;
    return `${url.protocol}//${url.hostname}:${port}`;
  }
}
