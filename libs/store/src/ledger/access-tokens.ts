import { hash, randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { InputError } from '#libs/core/spec';
import type { Db } from './database.js';

export interface AccessTokenRecord {
  name: string;
  readOnly: boolean;
  createdAt: Date;
}

const omit = { hash: true } as const;

/** Each request of a viewer asks for its token. The API alone revokes one, and then forgets all these. */
const recent = new LRUCache<string, Promise<AccessTokenRecord | null>>({ max: 1000, ttl: 5000 });

/** Only this is kept of a token. */
export function hashToken(token: string): string {
  return hash('sha256', token);
}

export function newToken(holder: 'node' | 'user' | 'page' | 'cookie'): string {
  return `${holder}-${randomBytes(24).toString('base64url')}`;
}

export async function createAccessToken(
  db: Db,
  name: string,
  readOnly: boolean,
): Promise<AccessTokenRecord & { token: string }> {
  const token = newToken('user');
  const data = { name, readOnly, hash: hashToken(token) };
  const [made] = await db.accessToken.createManyAndReturn({ data, omit, skipDuplicates: true });
  if (!made)
    throw InputError.of(name, 'a token of this name exists; choose another name, or revoke it first');
  return { ...made, token };
}

export async function revokeAccessToken(db: Db, name: string): Promise<AccessTokenRecord> {
  const known = await db.accessToken.findUnique({ where: { name }, omit });
  if (!known) throw InputError.of(name, 'there is no such token');
  await db.accessToken.deleteMany({ where: { name } });
  recent.clear();
  return known;
}

export function findAccessToken(db: Db, tokenHash: string): Promise<AccessTokenRecord | null> {
  const where = { hash: tokenHash };
  const known = recent.get(where.hash);
  if (known) return known;
  const found = Promise.resolve(db.accessToken.findUnique({ where, omit }));
  recent.set(where.hash, found);
  found.catch(() => recent.delete(where.hash));
  return found;
}

export function listAccessTokens(db: Db): Promise<AccessTokenRecord[]> {
  return db.accessToken.findMany({ orderBy: { name: 'asc' }, omit });
}
