import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { createServer, request as httpRequest } from 'node:http';
import { join } from 'node:path';
import { build } from 'vite';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { packageRoot } from '#libs/host/system';
import { launchBrowser, until } from '#rig';
import { SharedFarm } from './support/shared-farm.js';
import { experiment, task } from './support/specs.js';

const farm = new SharedFarm();
let browser, clientScript, id;

beforeAll(async () => {
  await farm.up({ engines: { scripted: { kind: 'scripted' } } });
  const models = { m: { engine: 'scripted', id: 'good' } };
  id = await farm.submit(experiment([task('a')], { models, agents: { noop: { kind: 'noop' } } }));
  browser = await launchBrowser();
  const lib = {
    entry: join(packageRoot, 'libs/client/src/graphql/index.ts'),
    name: 'trialfarm',
    formats: ['iife'],
  };
  const [{ output }] = await build({ configFile: false, logLevel: 'error', build: { write: false, lib } });
  clientScript = `${output[0].code}; globalThis.farm = trialfarm.createClient({ url: location.origin });`;
  await farm.finish(id);
});
afterAll(() => Promise.all([browser?.close(), farm.destroy()]));

/** Each of its pages has the client, as `farm`. */
async function newPage(options) {
  const context = await browser.newContext(options);
  onTestFinished(() => context.close());
  await context.addInitScript(clientScript);
  return context.newPage();
}

async function signIn(token, ...args) {
  const { stdout } = await farm.cli(['open', '--json', ...args], {
    TRIALFARM_URL: farm.addresses.api,
    TRIALFARM_TOKEN: token,
  });
  const { url, signInUrl } = JSON.parse(stdout);
  const page = await newPage();
  await page.goto(signInUrl, { waitUntil: 'commit' });
  await page.waitForURL(url);
  return { page, url, signInUrl };
}

const newToken = async (...args) => (await farm.succeed('token', 'create', ...args)).trim();

/** Gives the viewer, or the error's code. */
function askViewer(page) {
  return page.evaluate(() =>
    farm.query({ viewer: { name: true, role: true } }).then(
      ({ viewer }) => viewer,
      ({ code }) => code,
    ),
  );
}

async function expectEverythingWorks(page, name) {
  const answers = await page.evaluate(
    async ([id, name]) => {
      const { createToken } = await farm.mutation({ createToken: { __args: { name }, name: true } });
      const events = farm.subscription({ experimentProgress: { __args: { id }, state: true } });
      const { value } = await events[Symbol.asyncIterator]().next();
      const { viewer } = await farm.query({ viewer: { temporalUiUrl: true } });
      return { ...createToken, ...value.experimentProgress, ...viewer };
    },
    [id, name],
  );
  expect(answers).toMatchObject({ name, state: 'COMPLETED' });

  const download = page.waitForEvent('download');
  await page.evaluate(
    (href) => Object.assign(document.createElement('a'), { href, download: '' }).click(),
    `/reports/${id}/results.csv`,
  );
  expect(readFileSync(await (await download).path(), 'utf8')).toContain(`${id}/m/noop`);

  await page.goto(`${answers.temporalUiUrl}/workflows`);
  await page.getByText('lane/main').first().waitFor();
}

test('`open` signs a browser in once, without the token, and lands on the trial', async () => {
  const { token } = farm.settings;
  const { page, url, signInUrl } = await signIn(token, `${id.slice(0, -2)}/noop`);
  expect(url).toBe(`${(await farm.status()).consoleUrl}trials/${id}/m/noop/default/a/1`);
  expect(JSON.stringify([signInUrl, await page.context().storageState()])).not.toContain(token);
  expect(await askViewer(page)).toEqual({ name: null, role: 'FULL' });
  await expect(page.evaluate(() => farm.query({ signInUrl: true }))).rejects.toThrow(/cannot make another/);
  await expectEverythingWorks(page, 'made-after-open');

  const late = await newPage();
  await late.goto(signInUrl);
  await late.getByText('has been used').waitFor();
  expect(await askViewer(late)).toBe('UNAUTHENTICATED');
});

test('`open` starts the browser, and prints no code then', async () => {
  farm.write({
    'browser.sh': `#!/bin/sh\necho "$1" > ${farm.folder}/part && mv ${farm.folder}/part ${farm.folder}/opened`,
  });
  chmodSync(join(farm.folder, 'browser.sh'), 0o755);
  const env = {
    BROWSER: join(farm.folder, 'browser.sh'),
    DISPLAY: '',
    WAYLAND_DISPLAY: '',
    XDG_CURRENT_DESKTOP: 'X-Generic',
  };
  const { stdout } = await farm.cli(['open', id], env);
  expect(stdout).toBe(`${farm.addresses.consoleUrl}experiments/${id}\n`);
  await until('the browser is started', () => existsSync(join(farm.folder, 'opened')));
  const page = await newPage();
  await page.goto(readFileSync(join(farm.folder, 'opened'), 'utf8').trim(), { waitUntil: 'commit' });
  await page.waitForURL(stdout.trim());
});

test('a token as the password signs in as well, and `/` leads to the console', async () => {
  const refused = await fetch(farm.addresses.api);
  expect([
    refused.url,
    refused.status,
    refused.headers.get('www-authenticate'),
    await refused.text(),
  ]).toEqual([
    farm.addresses.consoleUrl,
    401,
    'Basic realm="Trialfarm"',
    expect.stringContaining('trialfarm open'),
  ]);
  const origin = farm.addresses.api;
  const page = await newPage({ httpCredentials: { username: 'me', password: farm.settings.token, origin } });
  const signedIn = page.waitForResponse(`${origin}/sign-in/cookie`);
  await page.goto(origin, { waitUntil: 'commit' });
  await signedIn;
  await page.waitForURL(farm.addresses.consoleUrl);
  await expectEverythingWorks(page, 'made-after-password');
});

test("a sign-in has its token's role, outlasts the API, and ends with the token", async () => {
  const { page } = await signIn(await newToken('reader', '--read-only'));
  await farm.kill('api');
  await until('the API is back', async () => (await askViewer(page)) !== 'CONNECTION_LOST');
  expect(await askViewer(page)).toEqual({ name: 'reader', role: 'READ_ONLY' });
  await expect(
    page.evaluate(() => farm.mutation({ createToken: { __args: { name: 'x' }, name: true } })),
  ).rejects.toThrow(/read-only/);
  expect((await page.request.get(farm.addresses.guardedUiUrl)).status()).toBe(403);

  await farm.succeed('token', 'revoke', 'reader');
  await newToken('reader');
  expect(await askViewer(page)).toBe('UNAUTHENTICATED');
  expect((await page.request.get(farm.addresses.reportsUrl)).status()).toBe(401);
});

test('a sign-in ends at a sign-out, and when it expires', async () => {
  const { page } = await signIn(farm.settings.token);
  expect(await page.evaluate(async () => (await fetch('/sign-out', { method: 'POST' })).status)).toBe(200);
  expect([await askViewer(page), await page.context().cookies()]).toEqual(['UNAUTHENTICATED', []]);

  const { page: old } = await signIn(farm.settings.token);
  await farm.sql(`UPDATE "SignIn" SET "expiresAt" = now()`);
  await until('it has expired', async () => (await askViewer(old)) === 'UNAUTHENTICATED');
});

test('a page on another port of the host can neither act nor read, and nor can its server with the cookie', async () => {
  const { page } = await signIn(farm.settings.token);
  let cookie;
  const neighbour = createServer((request, response) => {
    cookie = request.headers.cookie;
    response.setHeader('content-type', 'text/html').end('<title>Another site</title>');
  });
  await once(neighbour.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => neighbour.close().closeAllConnections());
  await page.goto(`http://127.0.0.1:${neighbour.address().port}`);
  const { api, guardedUiUrl, reportsUrl } = farm.addresses;
  const outcomes = await page.evaluate(
    async ([api, ui]) => {
      const body = JSON.stringify({ query: 'mutation { createToken(name: "foreign") { token } }' });
      const ask = (url, init) =>
        fetch(url, { credentials: 'include', ...init }).then(
          () => 'answered',
          () => 'refused',
        );
      const socket = new WebSocket(`${api.replace('http', 'ws')}/graphql`, 'graphql-transport-ws');
      return Promise.all([
        new Promise((resolve) =>
          Object.assign(socket, { onopen: () => resolve('answered'), onerror: () => resolve('refused') }),
        ),
        ask(`${api}/reports`),
        ask(`${ui}/api/v1/namespaces`),
        ask(`${api}/graphql`, { method: 'POST', body, headers: { 'content-type': 'application/json' } }),
        ask(`${api}/graphql`, { method: 'POST', body, mode: 'no-cors' }),
        ask(`${api}/sign-out`, { method: 'POST', mode: 'no-cors' }),
      ]);
    },
    [api, guardedUiUrl],
  );
  expect(outcomes).toEqual(Array(6).fill('refused'));
  expect(await farm.succeed('token', 'list')).not.toContain('foreign');

  expect(cookie).toMatch(/^trialfarm-\w+=/);
  const statusOf = async (url, authorization) => {
    const request = httpRequest(url, { headers: { cookie, ...(authorization && { authorization }) } });
    const [response] = await once(request.end(), 'response');
    return response.resume().statusCode;
  };
  const query = `${api}/graphql?query={__typename}`;
  expect([
    await statusOf(reportsUrl),
    await statusOf(query),
    await statusOf(query, `Bearer ${cookie.split('=')[1]}`),
  ]).toEqual([200, 401, 401]);
  // As if the browser were another user's than this server.
  await farm.sql(`UPDATE "SignIn" SET peer = 'user 4242' WHERE peer = $1`, [`user ${process.getuid()}`]);
  await until('the cookie is refused', async () => (await statusOf(reportsUrl)) === 401);
  expect(await statusOf(guardedUiUrl)).toBe(401);
  await page.goto(farm.addresses.consoleUrl);
  expect(await askViewer(page)).toMatchObject({ role: 'FULL' });
  // The API may not have seen the change above for the key yet.
  await until(
    'the key has moved it back',
    async () => (await askViewer(page)) && (await statusOf(reportsUrl)) === 200,
  );
  expect((await page.goto(reportsUrl)).status()).toBe(200);
});
