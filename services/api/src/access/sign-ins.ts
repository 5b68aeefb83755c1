// A browser's sign-in has two secrets. The key lies in the page's localStorage, which only this very origin can read,
// and serves as a token. The cookie is for pages and downloads, whose requests cannot carry a key. A browser sends
// it to every port of the host, so it opens only what cannot act, and only for the peer that last showed the key.

import { createHmac, randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { ForbiddenException } from '@nestjs/common';
import { parseCookie, stringifySetCookie } from 'cookie';
import { LRUCache } from 'lru-cache';
import type { ApiSettings } from '#libs/host/settings';
import { createSignIn, endSignIn, findSignIn, type Ledger, type SignInRecord } from '#libs/store/ledger';
import { isSecure } from './origin.js';
import { isOtherUser, peerOf } from './peer.js';

const CODE_LIFE_MS = 5 * 60_000;
const SIGN_IN_LIFE_MS = 30 * 24 * 3600_000;
/** The cookie's value after a sign-out, while the browser still remembers the password. */
const SIGNED_OUT = 'signed-out';
export const COOKIE_PREFIX = 'trialfarm-';

interface Offer {
  tokenHash: string;
  /** Where the browser goes next. */
  path: string;
  byPassword: boolean;
  /** No other user of this machine than this peer may take it. */
  onlyFor?: string;
}

export class SignIns {
  private readonly offers = new LRUCache<string, Offer>({ max: 1000, ttl: CODE_LIFE_MS });
  /** Another for each farm of a host. */
  private readonly cookieName: string;

  constructor(
    private readonly ledger: Ledger,
    { TRIALFARM_SEAL_KEY: secret, TRIALFARM_API_PORT: port }: ApiSettings,
  ) {
    const mark = createHmac('sha256', secret).update(`cookie ${port}`).digest('hex');
    this.cookieName = COOKIE_PREFIX + mark.slice(0, 12);
  }

  /** Gives the path that signs one browser in. */
  offer(offer: Offer): string {
    const code = randomBytes(24).toString('base64url');
    this.offers.set(code, offer);
    return `/sign-in#${code}`;
  }

  async redeem(
    code: string,
    request: IncomingMessage,
  ): Promise<{ key: string; path: string; cookie: string }> {
    const peer = await peerOf(request.socket);
    const offer = this.offers.get(code);
    if (!offer)
      throw new ForbiddenException('This address has been used, or has expired. Run `trialfarm open` again.');
    const { tokenHash, path, byPassword, onlyFor } = offer;
    if (onlyFor && isOtherUser(peer, onlyFor))
      throw new ForbiddenException(
        'This browser runs as another user than the command did. Run `trialfarm open --print`, and open that address.',
      );
    this.offers.delete(code);
    const replaced = await this.findByCookie(request);
    if (replaced) await endSignIn(this.ledger, replaced.keyHash);
    const expiresAt = new Date(Date.now() + SIGN_IN_LIFE_MS);
    const { key, cookie } = await createSignIn(this.ledger, { tokenHash, peer, byPassword, expiresAt });
    return { key, path, cookie: this.formatCookie(request, cookie, SIGN_IN_LIFE_MS / 1000) };
  }

  async findByCookie(request: IncomingMessage): Promise<SignInRecord | null> {
    const cookie = this.readCookie(request);
    return cookie ? findSignIn(this.ledger, 'cookie', cookie) : null;
  }

  /** Gives the Set-Cookie value that goes with it. */
  async end(signIn: SignInRecord, request: IncomingMessage): Promise<string> {
    await endSignIn(this.ledger, signIn.keyHash);
    return signIn.byPassword ? this.formatCookie(request, SIGNED_OUT) : this.clearCookie(request);
  }

  hasSignedOut(request: IncomingMessage): boolean {
    return this.readCookie(request) === SIGNED_OUT;
  }

  clearCookie(request: IncomingMessage): string {
    return this.formatCookie(request, '', 0);
  }

  /** Plain HTTP could not replace the cookie that the farm set while it spoke TLS. */
  private nameCookie(request: IncomingMessage): string {
    return this.cookieName + (isSecure(request) ? 's' : '');
  }

  private readCookie(request: IncomingMessage): string | undefined {
    return parseCookie(request.headers.cookie ?? '')[this.nameCookie(request)];
  }

  private formatCookie(request: IncomingMessage, value: string, maxAge?: number): string {
    // Lax, so that a link from elsewhere, such as the board's, finds the browser signed in.
    const options = {
      path: '/',
      httpOnly: true,
      sameSite: 'lax',
      secure: isSecure(request),
      maxAge,
    } as const;
    return stringifySetCookie(this.nameCookie(request), value, options);
  }
}
