import { LRUCache } from 'lru-cache';
import { hashToken, newToken } from './access-tokens.js';
import type { Db } from './database.js';

const MAX_SIGN_INS_OF_A_TOKEN = 100;

export interface SignInRecord {
  keyHash: string;
  tokenHash: string;
  /** Who last showed the key. */
  peer: string;
  byPassword: boolean;
  expiresAt: Date;
}

export interface SignInSecrets {
  key: string;
  cookie: string;
}

/** Each request of a page asks for its sign-in. The API alone changes one, and then forgets all these. */
const recent = new LRUCache<string, Promise<SignInRecord | null>>({ max: 1000, ttl: 5000 });

/** It also removes those that have expired, and the token's oldest past the limit. */
export async function createSignIn(db: Db, given: Omit<SignInRecord, 'keyHash'>): Promise<SignInSecrets> {
  const secrets = { key: newToken('page'), cookie: newToken('cookie') };
  await db.signIn.create({
    data: { ...given, keyHash: hashToken(secrets.key), cookieHash: hashToken(secrets.cookie) },
  });
  const surplus = await db.signIn.findMany({
    where: { tokenHash: given.tokenHash },
    orderBy: { expiresAt: 'desc' },
    skip: MAX_SIGN_INS_OF_A_TOKEN,
  });
  const keyHash = { in: surplus.map((signIn) => signIn.keyHash) };
  await db.signIn.deleteMany({ where: { OR: [{ keyHash }, { expiresAt: { lt: new Date() } }] } });
  return secrets;
}

/** Null also once it has expired. */
export async function findSignIn(
  db: Db,
  by: keyof SignInSecrets,
  secret: string,
): Promise<SignInRecord | null> {
  const hash = hashToken(secret);
  const name = `${by} ${hash}`;
  let found = recent.get(name);
  if (!found) {
    const where = by === 'key' ? { keyHash: hash } : { cookieHash: hash };
    found = Promise.resolve(db.signIn.findUnique({ where, omit: { cookieHash: true } }));
    recent.set(name, found);
    found.catch(() => recent.delete(name));
  }
  const signIn = await found;
  return signIn && signIn.expiresAt > new Date() ? signIn : null;
}

export async function moveSignIn(db: Db, keyHash: string, peer: string): Promise<void> {
  await db.signIn.updateMany({ where: { keyHash }, data: { peer } });
  recent.clear();
}

export async function endSignIn(db: Db, keyHash: string): Promise<void> {
  await db.signIn.deleteMany({ where: { keyHash } });
  recent.clear();
}
