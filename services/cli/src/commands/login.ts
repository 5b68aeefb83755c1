import { readFile, rm, writeFile } from 'node:fs/promises';
import type { ApiError } from '#libs/client/http';
import { type Login, type LoginFile, loginFileSchema } from '#libs/core/protocol';
import { InputError, parseValue } from '#libs/core/spec';
import { clientSettings, readSettings } from '#libs/host/settings';
import {
  homeFolder,
  loginPath,
  makeStateFolder,
  messageOf,
  userPath,
  writeJsonDurably,
} from '#libs/host/system';
import { clientFor } from '../connect.js';
import type { Output } from '../definitions/command.js';
import { inHome, readFarmSettings } from '../stack/home.js';
import { note, printResult } from '../terminal.js';

const AUTHORITY_FILE = 'login-authority.pem';
const ANSWER_WITHIN_MS = 10_000;

/** Its messages never quote the file, which holds a token. */
export async function readLoginFile(file: string): Promise<LoginFile> {
  const content = await readFile(file, 'utf8').catch((error: unknown) => {
    throw InputError.of(file, `cannot be read: ${messageOf(error)}`);
  });
  let value: unknown;
  try {
    value = JSON.parse(content);
  } catch {
    value = null;
  }
  const parsed = loginFileSchema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw InputError.of(file, 'expected the file that `trialfarm token create NAME --out FILE` writes');
}

/** Asks without the token, which so goes to one address only. A proxy shows a certificate of its own. */
async function findWay({ urls, token, ca }: LoginFile): Promise<Login> {
  const ways = urls.flatMap((url) => (url.startsWith('https:') ? [{ url, ca }, { url }] : [{ url }]));
  const done = new AbortController();
  const timer = setTimeout(() => done.abort(), ANSWER_WITHIN_MS);
  const tries = ways.map((way) =>
    clientFor({ ...way, token: '' })
      .checkHealth(done.signal)
      .then(
        () => null,
        (error: ApiError) => error,
      ),
  );
  try {
    for (const [index, way] of ways.entries()) if (!(await tries[index])) return { ...way, token };
    const errors = await Promise.all(tries);
    const causes = urls.map((url) => errors[ways.findIndex((way) => way.url === url)]?.message);
    throw new Error(['The farm answers at none of its addresses.', ...causes].join('\n  '));
  } finally {
    clearTimeout(timer);
    done.abort();
  }
}

export async function login(file: string, options: Output & { address?: string }): Promise<void> {
  const given = await readLoginFile(userPath(file));
  const urls = options.address
    ? [parseValue(loginFileSchema.shape.urls.element, options.address, '--address')]
    : given.urls;
  const way = await findWay({ ...given, urls: urls.map((url) => url.replace(/\/+(graphql\/*)?$/, '')) });
  const { viewer } = await clientFor(way).graphql.query({ viewer: { name: true, role: true } });
  await makeStateFolder(homeFolder());
  await writeJsonDurably(loginPath(), way);
  await writeFile(inHome(AUTHORITY_FILE), given.ca);
  if (await readFarmSettings())
    note('This home has a farm of its own. Until `trialfarm logout`, commands go to the other one.');
  if (readSettings(clientSettings).TRIALFARM_URL) note('TRIALFARM_URL is set, and counts before this login.');
  printResult(
    options,
    { url: way.url, consoleUrl: `${way.url}/console/`, ...viewer, authorityFile: inHome(AUTHORITY_FILE) },
    `Logged in to ${way.url}, with the ${viewer.role === 'FULL' ? 'full' : 'read-only'} token "${viewer.name ?? 'of the farm'}". You can delete ${file}.`,
  );
}

export async function logout(options: Output): Promise<void> {
  for (const path of [loginPath(), inHome(AUTHORITY_FILE)]) await rm(path, { force: true });
  printResult(
    options,
    { loggedIn: false },
    'Logged out. The token stays good until `trialfarm token revoke`.',
  );
}
