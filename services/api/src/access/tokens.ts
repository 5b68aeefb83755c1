import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import {
  findAccessToken,
  findNodeByToken,
  findSignIn,
  hashToken,
  type Ledger,
  moveSignIn,
  type NodeRecord,
  noteRefusal,
  type SignInRecord,
} from '#libs/store/ledger';
import { peerOf } from './peer.js';

export interface User {
  role: 'admin' | 'viewer';
  /** Null for the two tokens that a farm starts with. */
  name: string | null;
  tokenHash: string;
  /** Set for a browser that has signed in with the token. */
  signIn?: SignInRecord;
}
export type Caller = User | { role: 'node'; node: NodeRecord };

export function sameSecret(given: string, expected: string): boolean {
  const digest = (text: string): Buffer => hash('sha256', text, 'buffer');
  return timingSafeEqual(digest(given), digest(expected));
}

export class Tokens {
  /** The two that a farm starts with, by their hashes. */
  private readonly first = new Map<string, User['role']>();

  constructor(
    private readonly ledger: Ledger,
    admin: string,
    viewer: string | undefined,
  ) {
    if (viewer) this.first.set(hashToken(viewer), 'viewer');
    this.first.set(hashToken(admin), 'admin');
  }

  /** Who sent this Authorization value. Null for a missing or unknown token. */
  async identify(authorization: unknown, { socket }: IncomingMessage): Promise<Caller | null> {
    const token = typeof authorization === 'string' ? /^Bearer +(\S+)/i.exec(authorization)?.[1] : undefined;
    if (!token) return null;
    const node = token.startsWith('node-') && (await findNodeByToken(this.ledger, token));
    if (node) return { role: 'node', node };
    const signIn = token.startsWith('page-') && (await findSignIn(this.ledger, 'key', token));
    if (!signIn) return this.identifyUser(token);
    // A laptop moves to another network.
    const peer = await peerOf(socket);
    if (peer !== signIn.peer) await moveSignIn(this.ledger, signIn.keyHash, peer);
    return this.identifySignIn(signIn);
  }

  async identifyUser(token: string): Promise<User | null> {
    const tokenHash = hashToken(token);
    return token.startsWith('user-') || this.first.has(tokenHash) ? this.findUser(tokenHash) : null;
  }

  /** Null once its token is revoked. */
  async identifySignIn(signIn: SignInRecord): Promise<User | null> {
    const user = await this.findUser(signIn.tokenHash);
    return user && { ...user, signIn };
  }

  /** So that the farm's users learn why the node stays away, without reading its log. */
  async noteRefusal({ name, refusal }: NodeRecord, message: string): Promise<void> {
    if (refusal !== message) await noteRefusal(this.ledger, name, message);
  }

  private async findUser(tokenHash: string): Promise<User | null> {
    const role = this.first.get(tokenHash);
    if (role) return { role, name: null, tokenHash };
    const made = await findAccessToken(this.ledger, tokenHash);
    return made && { role: made.readOnly ? 'viewer' : 'admin', name: made.name, tokenHash };
  }
}
