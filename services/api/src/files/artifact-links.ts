import { createHmac } from 'node:crypto';
import type { ArtifactRef } from '#libs/protocol';
import { sameSecret } from '../access/tokens.js';

const LINK_LIFE_SECONDS = 15 * 60;

/** Short-lived addresses that need no token. */
export class ArtifactLinks {
  constructor(private readonly secret: string) {}

  urlOf(origin: string, { sha256, name }: ArtifactRef): string {
    const expires = String(Math.floor(Date.now() / 1000) + LINK_LIFE_SECONDS);
    const query = new URLSearchParams({ expires, signature: this.sign(sha256, expires) });
    return `${origin}/artifacts/${sha256}/${encodeURIComponent(name.replaceAll('/', '-'))}?${query.toString()}`;
  }

  allows(sha256: string, expires: string, signature: string): boolean {
    return Number(expires) * 1000 > Date.now() && sameSecret(signature, this.sign(sha256, expires));
  }

  private sign(sha256: string, expires: string): string {
    return createHmac('sha256', this.secret).update(`artifact ${sha256} ${expires}`).digest('base64url');
  }
}
