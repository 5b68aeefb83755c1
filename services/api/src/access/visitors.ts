import type { IncomingMessage, ServerResponse } from 'node:http';
import { peerOf } from './peer.js';
import type { SignIns } from './sign-ins.js';
import type { Caller, Tokens } from './tokens.js';

const PROMPT =
  'Run `trialfarm open` to sign this browser in. Or give any user name, and as the password the token that `trialfarm status` prints.\n';

function readPassword({ headers }: IncomingMessage): string | null {
  const encoded = /^Basic +(\S+)/i.exec(headers.authorization ?? '')?.[1];
  return encoded
    ? Buffer.from(encoded, 'base64')
        .toString()
        .replace(/^[^:]*:/, '')
    : null;
}

/** Those who ask for a page. A browser sends its cookie and its password by itself, so these open nothing else. */
export class Visitors {
  constructor(
    private readonly tokens: Tokens,
    private readonly signIns: SignIns,
  ) {}

  /** A page that `holdsNoData` opens for the cookie from any peer, so that a browser which has moved can show its key. */
  async identify(request: IncomingMessage, holdsNoData: boolean = false): Promise<Caller | null> {
    const { authorization = '' } = request.headers;
    if (/^Bearer /i.test(authorization)) return this.tokens.identify(authorization, request);
    const signIn = await this.signIns.findByCookie(request);
    const isGood = signIn && (holdsNoData || signIn.peer === (await peerOf(request.socket)));
    const user = isGood ? await this.tokens.identifySignIn(signIn) : null;
    const password = readPassword(request);
    if (user || !password || this.signIns.hasSignedOut(request)) return user;
    return this.tokens.identifyUser(password);
  }

  /** Has the browser ask for a password. It then forgets the one that it sent, which completes a sign-out. */
  challenge(request: IncomingMessage, response: ServerResponse): void {
    if (readPassword(request) && this.signIns.hasSignedOut(request))
      response.setHeader('set-cookie', this.signIns.clearCookie(request));
    response.writeHead(401, {
      'www-authenticate': 'Basic realm="Trialfarm"',
      'content-type': 'text/plain; charset=utf-8',
      'cache-control': 'no-store',
    });
    response.end(PROMPT);
  }
}
