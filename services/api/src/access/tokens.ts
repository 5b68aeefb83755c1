import { createHash, timingSafeEqual } from 'node:crypto';
import { findNodeByToken, type Ledger, type NodeRecord } from '#libs/ledger';

export type Caller = { role: 'admin' | 'viewer' } | { role: 'node'; node: NodeRecord };

export const PASSWORD_PROMPT = {
  challenge: 'Basic realm="Trialfarm"',
  message: 'Give any user name, and as the password the token that `trialfarm status` prints.',
};

export function sameSecret(given: string, expected: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(given), digest(expected));
}

export class Tokens {
  constructor(
    private readonly ledger: Ledger,
    private readonly admin: string,
    private readonly viewer: string | undefined,
  ) {}

  /** Who sent this Authorization value. Null for a missing or unknown token. */
  async identify(authorization: unknown): Promise<Caller | null> {
    const token = typeof authorization === 'string' ? /^Bearer +(\S+)/i.exec(authorization)?.[1] : undefined;
    if (!token) return null;
    const user = this.identifyUser(token);
    if (user) return user;
    const node = await findNodeByToken(this.ledger, token);
    return node && { role: 'node', node };
  }

  /** A browser can ask its user for a password, but not for a bearer token. */
  identifyBrowser(authorization: string = ''): Caller | null {
    const [scheme = '', value = ''] = authorization.split(/ +/);
    const credentials = Buffer.from(value, 'base64').toString();
    return this.identifyUser(scheme.toLowerCase() === 'basic' ? credentials.replace(/^[^:]*:/, '') : value);
  }

  private identifyUser(token: string): Caller | null {
    if (sameSecret(token, this.admin)) return { role: 'admin' };
    return this.viewer && sameSecret(token, this.viewer) ? { role: 'viewer' } : null;
  }
}
