import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Login, loginSchema } from '#libs/core/protocol';
import { InputError } from '#libs/core/spec';
import { clientSettings, readSettings } from '#libs/host/settings';
import { homeFolder } from './places.js';

export function loginPath(): string {
  return join(homeFolder(), 'login.json');
}

export function readLogin(): Login | null {
  if (!existsSync(loginPath())) return null;
  try {
    return loginSchema.parse(JSON.parse(readFileSync(loginPath(), 'utf8')));
  } catch {
    throw InputError.of(loginPath(), 'is damaged; run `trialfarm login` again, or `trialfarm logout`');
  }
}

/** The farm that is given, or else TRIALFARM_URL's, or else the login's. A login's token goes to no other farm. */
export function findRemoteFarm(given: Partial<Login> = {}): Login | null {
  if (given.url && given.token && given.ca) return given as Login;
  const { TRIALFARM_URL, TRIALFARM_TOKEN } = readSettings(clientSettings);
  const login = readLogin();
  const url = given.url ?? TRIALFARM_URL ?? login?.url;
  if (!url) return null;
  const known = login && URL.parse(url)?.origin === new URL(login.url).origin ? login : null;
  const token = given.token ?? TRIALFARM_TOKEN ?? known?.token;
  if (!token) throw InputError.of('TRIALFARM_TOKEN', 'must be set along with TRIALFARM_URL');
  return { url, token, ca: given.ca ?? known?.ca };
}
