import { execFile } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { connect } from 'node:tls';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { builtFile, openRequest } from '#libs/host/system';
import { launchBrowser, NodeProcess } from '#rig';
import { Farm } from '../support/farm.js';
import { experiment } from '../support/specs.js';

// Only 127.0.0.1 counts as loopback, so this stands for the machine's address on a network.
const HOST = '127.0.0.2';
const farm = new Farm();
const laptop = new Farm({}, {}, { folder: farm.folder, home: join(farm.folder, 'laptop') });
const exec = promisify(execFile);
const inFolder = (name) => join(farm.folder, name);
let id, port;

beforeAll(async () => {
  await farm.succeed('up', '--no-node', '--listen', HOST, '--allow-host', 'farm.test');
  port = farm.settings.ports.api;
});
afterAll(() => farm.destroy());

async function ask(url, options = {}) {
  const { request, response } = openRequest(new URL(url), options);
  request.end();
  const answer = await response;
  return `${answer.statusCode} ${answer.headers.location ?? (await text(answer))}`;
}

async function fetchCertificate(servername) {
  const socket = connect({ host: HOST, port, servername, rejectUnauthorized: false });
  await once(socket, 'secureConnect');
  const { raw } = socket.getPeerCertificate();
  socket.destroy();
  return new X509Certificate(raw);
}

async function runClient(env) {
  const program = `import { createClient } from ${JSON.stringify(builtFile('libs/client/src/sdk/index.js'))};
    const client = createClient();
    const { viewer } = await client.query({ viewer: { name: true } });
    for await (const event of client.subscription({ experimentProgress: { __args: { id: '${id}' }, state: true } }))
      console.log(viewer.name, event.experimentProgress.state);`;
  return (await exec(process.execPath, ['--input-type=module', '-e', program], { env })).stdout;
}

test('beyond loopback both HTTP ports refuse plain HTTP, and on loopback they take it', async () => {
  const headers = { authorization: `Bearer ${farm.settings.token}` };
  for (const open of [port, farm.settings.ports.sharedUi]) {
    expect(await ask(`http://${HOST}:${open}/metrics`, { headers })).toMatch(/^400 This port speaks TLS/);
    expect(await ask(`http://${HOST}:${open}/a?b`)).toBe(`307 https://${HOST}:${open}/a?b`);
    expect(await ask(`http://127.0.0.1:${open}/health`, { headers })).toMatch(/^200 /);
  }
  expect((await farm.status()).shared.consoleUrl).toBe(`https://farm.test:${port}/console/`);
});

test('`login` makes the command and the client trust the farm', async () => {
  const byHand = { TRIALFARM_URL: `https://${HOST}:${port}`, TRIALFARM_TOKEN: farm.settings.token };
  expect((await laptop.cli(['nodes'], byHand)).stderr).toContain('trialfarm login');

  const printed = await farm.succeed('token', 'create', 'laptop', '--out', 'laptop.login', '--json');
  const { token, urls } = JSON.parse(readFileSync(inFolder('laptop.login'), 'utf8'));
  expect(urls).toEqual([`https://farm.test:${port}`, `https://${HOST}:${port}`]);
  expect(printed).not.toContain(token);
  const args = ['login', 'laptop.login', '--address', urls[1], '--json'];
  expect(JSON.parse(await laptop.succeed(...args))).toMatchObject({
    url: urls[1],
    name: 'laptop',
    role: 'FULL',
  });
  for (const file of ['laptop.login', 'laptop/login.json'])
    expect(statSync(inFolder(file)).mode & 0o077).toBe(0);
  expect((await laptop.status()).consoleUrl).toBe(`${urls[1]}/console/`);

  await laptop.succeed('invite', 'box', '--out', 'box.join');
  await laptop.succeed('invite', 'box', '--out', 'box.join', '--if-missing');
  const engines = { scripted: { kind: 'scripted' } };
  await new NodeProcess(farm, { name: 'box', engines }, { joinFile: 'box.join' }).start().online();
  id = await farm.submit(experiment(['t'], { models: { m: { engine: 'scripted', id: 'good' } } }));
  const [trial] = await farm.finish(id);
  expect(await laptop.succeed('cat', trial.id, 'wire.jsonl')).toContain('good');
  await laptop.succeed('watch', '--trial', trial.id);
  expect(await runClient(laptop.env)).toBe('laptop COMPLETED\n');
  expect((await laptop.cli(['nodes'], byHand)).code).toBe(0);
  const another = await laptop.cli(['nodes'], { TRIALFARM_URL: farm.addresses.api });
  expect(another.stderr).toContain('TRIALFARM_TOKEN');
});

test("the farm's certificate has its names, and stays through a restart", async () => {
  const ca = readFileSync(inFolder('laptop/login-authority.pem'));
  expect(await ask(`https://${HOST}:${port}/health`, { ca })).toBe('200 ok\n');
  expect(await ask(`https://${HOST}:${port}/health`, { ca, headers: { host: 'farm.test' } })).toBe(
    '200 ok\n',
  );
  const foreign = { ca, servername: 'farm.test', headers: { host: 'other.test' } };
  expect(await ask(`https://${HOST}:${port}/health`, foreign)).toMatch(/^403 .*allow-host/);
  const before = await fetchCertificate();
  await farm.kill('api');
  await farm.succeed('up', '--no-node');
  expect((await fetchCertificate()).fingerprint256).toBe(before.fingerprint256);
});

test('a browser signs in over TLS, and sees the Temporal UI', async () => {
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ ignoreHTTPSErrors: true });
  const { url, signInUrl } = JSON.parse(await laptop.succeed('open', '--json'));
  await page.goto(signInUrl, { waitUntil: 'commit' });
  await page.waitForURL(url);
  expect(await page.context().cookies()).toMatchObject([{ secure: true, httpOnly: true }]);
  await page.goto(`https://${HOST}:${farm.settings.ports.sharedUi}/namespaces/default/workflows`);
  await page.getByText('lane/box').first().waitFor();
});

test("with the user's certificate, others get that, and a login goes on working", async () => {
  const make = (name) =>
    exec('openssl', [
      ...[
        'req',
        '-x509',
        '-newkey',
        'rsa:2048',
        '-nodes',
        '-subj',
        '/CN=mine',
        '-addext',
        'subjectAltName=DNS:*.mine.test',
      ],
      ...['-keyout', inFolder(`${name}.key`), '-out', inFolder(`${name}.crt`)],
    ]);
  await Promise.all([make('mine'), make('other')]);
  const up = ['up', '--no-node', '--listen', HOST, '--tls-cert', 'mine.crt', '--tls-key'];
  expect(await farm.cli([...up, 'other.key'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('mismatch'),
  });
  await farm.succeed(...up, 'mine.key');
  const options = { ca: readFileSync(inFolder('mine.crt')), headers: { host: 'farm.mine.test' } };
  expect(await ask(`https://${HOST}:${port}/health`, options)).toBe('200 ok\n');
  expect(await laptop.succeed('nodes')).toContain('box');
});

test('--plain-http speaks no TLS, until the next --listen', async () => {
  await farm.succeed('up', '--no-node', '--listen', HOST, '--plain-http', '--allow-host', '');
  await farm.succeed('up', '--no-node');
  await farm.succeed('token', 'create', 'plain', '--read-only', '--out', 'laptop.login');
  expect(await laptop.succeed('login', 'laptop.login')).toContain(
    `http://${HOST}:${port}, with the read-only`,
  );
  expect(await runClient(laptop.env)).toBe('plain COMPLETED\n');
  await farm.succeed('up', '--no-node', '--listen', HOST);
  expect((await laptop.cli(['nodes'])).stderr).toContain('speaks TLS');
  await laptop.succeed('logout');
  expect(existsSync(inFolder('laptop/login.json'))).toBe(false);
});

test.each([
  [['up', '--plain-http'], 'goes with --listen'],
  [['up', '--listen', HOST, '--tls-cert', 'mine.crt'], 'go together'],
  [['up', '--listen', HOST, '--tls-cert', 'none.crt', '--tls-key', 'mine.key'], 'cannot be read'],
  [['up', '--allow-host', 'farm.test:80'], 'without a port'],
  [['login', 'box.join'], 'token create NAME --out FILE'],
  [['token', 'create', 'more', '--out', 'mine.key'], 'is not a login file'],
])('%j is refused', async (args, cause) => {
  expect(await farm.cli(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
});
