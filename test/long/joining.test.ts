import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, statSync } from 'node:fs';
import { once } from 'node:events';
import { get } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { buildGateTarget, connectToTemporal } from '#activities/shared/workers';
import { findProgram, PROGRAMS } from '#libs/host/programs';
import { FARM_SERVER_NAME, PROTOCOL_HEADER, PROTOCOL_VERSION } from '#libs/core/protocol';
import { cacheFolder } from '#libs/host/system';
import { CLI, NodeProcess, quietly } from '#rig';
import { expectWhole, Farm, outline } from '../support/farm.js';
import { startRelay } from '../support/relay.js';
import { experiment } from '../support/specs.js';

// Not the address of the services that stay on loopback, so it stands for the machine's address on a network.
const HOST = '127.0.0.2';
const farm = new Farm();
const relays = [];
const engines = { scripted: { kind: 'scripted' } };
const models = { m: { engine: 'scripted', id: 'good' } };
let elsewhere, node;

beforeAll(async () => {
  await farm.succeed('up', '--no-node', '--listen', HOST);
  // A namespace whose only way out leads to the farm's ports at HOST. Unlike a veth pair, it needs no root.
  const cable = join(farm.folder, 'cable');
  mkdirSync(cable);
  for (const port of Object.values(farm.settings.ports))
    relays.push(await startRelay({ path: join(cable, `${port}`) }, { host: HOST, port }));
  const bwrap = await findProgram(PROGRAMS.bubblewrap, { cache: cacheFolder(), progress: quietly });
  const farEnd = join(import.meta.dirname, '../support/far-end.mjs');
  elsewhere = [
    bwrap,
    '--unshare-net',
    '--die-with-parent',
    '--dev-bind',
    '/',
    '/',
    process.execPath,
    farEnd,
    cable,
    HOST,
  ];
});
afterAll(async () => {
  await farm.destroy();
  for (const relay of relays) relay.close();
});

function runElsewhere(...args) {
  const [file, ...rest] = [...elsewhere, process.execPath, ...args];
  const env = { ...farm.env, TRIALFARM_HOME: join(farm.folder, 'home-elsewhere') };
  return new Promise((resolve) =>
    execFile(file, rest, { cwd: farm.folder, env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, output: stdout + stderr }),
    ),
  );
}

const joinFile = (name = 'box') => JSON.parse(readFileSync(join(farm.folder, `${name}.join`), 'utf8'));

/** The gate's answer, as `STATUS BODY`, or the name of the error. */
async function knock({ token, tls, port }, path, version = PROTOCOL_VERSION) {
  const headers = { authorization: `Bearer ${token}`, [PROTOCOL_HEADER]: version };
  const request = get({
    host: HOST,
    port,
    path,
    headers,
    ...tls,
    servername: FARM_SERVER_NAME,
    agent: false,
  });
  return once(request, 'response').then(
    async ([response]) => `${response.statusCode} ${await text(response)}`,
    () => 'no answer',
  );
}

function reachesTemporal({ port, tls }) {
  const address = `${HOST}:${port}`;
  return connectToTemporal(
    tls ? buildGateTarget(address, 'default', tls) : { address, namespace: 'default' },
  ).then(
    (connection) => connection.close().then(() => true),
    () => false,
  );
}

test('a node in a network namespace of its own joins with a join file, and works', async () => {
  await farm.succeed('invite', 'box', '--out', 'box.join');
  expect(statSync(join(farm.folder, 'box.join')).mode & 0o777).toBe(0o600);
  const { token, postgresPassword, minioPassword } = farm.settings;
  for (const secret of [token, postgresPassword, minioPassword])
    expect(JSON.stringify(joinFile())).not.toContain(secret);

  node = await new NodeProcess(farm, { name: 'box', engines }, { joinFile: 'box.join', wrapper: elsewhere })
    .start()
    .online();
  const trials = await farm.run(experiment(['t'], { models }));
  expect(trials.map(outline)).toEqual(['ACCEPTED: EXITED PASS']);
  await expectWhole(trials);

  const doctor = await runElsewhere(CLI, 'doctor', '--config', 'box.yaml', '--join', 'box.join');
  expect(doctor).toEqual({ code: 0, output: expect.stringContaining('the API and Temporal answer at') });
});

test('without the join file, no port gives Temporal or an artifact', async () => {
  const { ports } = farm.settings;
  const [{ id }] = await farm.sql('SELECT id FROM "Attempt"');
  const ask = `process.env.NODE_TLS_REJECT_UNAUTHORIZED = '0'; process.removeAllListeners('warning');
  for (const [name, port] of Object.entries(${JSON.stringify(ports)}))
    console.log(name, await fetch("https://${HOST}:" + port + "/node/attempts/${id}/workspace").then(({ status }) => status, () => "closed"))`;
  const { output } = await runElsewhere('--input-type=module', '-e', ask);
  expect(output.trim().split('\n')).toEqual([
    'api 401',
    'gate closed',
    'sharedUi 401',
    ...['temporal', 'temporalUi', 'temporalMetrics', 'postgres', 'minio', 'controller', 'prometheus'].map(
      (name) => `${name} closed`,
    ),
    'grafana 401',
  ]);

  const withoutCertificate = { ...joinFile(), tls: { ca: joinFile().tls.ca } };
  expect(await knock(withoutCertificate, '/node/greeting')).toBe('no answer');
  expect(await reachesTemporal({ port: ports.gate })).toBe(false);
  expect([await reachesTemporal(joinFile()), await knock(joinFile(), '/node/greeting')]).toEqual([
    true,
    expect.stringMatching(/^200 /),
  ]);
});

test("a node's token submits nothing, and one invited without the grade role gets no hidden tests", async () => {
  await farm.succeed('invite', 'runner', '--out', 'runner.join', '--roles', 'run');
  expect(await knock(joinFile('runner'), '/node/tasks/any/whole')).toMatch(
    /^403 .*does not have the grade role/,
  );
  expect((await farm.post('{ nodes { name } }', {}, joinFile('runner').token)).data).toBeUndefined();
});

test('a node of another protocol version is refused with a message', async () => {
  expect(await knock(joinFile(), '/node/greeting', PROTOCOL_VERSION + 1)).toMatch(/^426 .*protocol/);
});

test('a working node keeps its name, and its join file serves one machine', async () => {
  expect(await farm.cli(['invite', 'box', '--out', 'again.join'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('node revoke box'),
  });
  expect(await runElsewhere(CLI, 'node', '--config', 'box.yaml', '--join', 'box.join')).toEqual({
    code: 1,
    output: expect.stringContaining('Another machine is working as node box'),
  });
});

test('the Temporal UI needs the token, and can only be watched', async () => {
  const { temporalUiUrl, token, readOnlyToken } = await farm.status();
  const headers = { authorization: `Basic ${btoa(`anyone:${token}`)}` };
  const workflows = `${temporalUiUrl}/api/v1/namespaces/default/workflows`;
  expect(await (await fetch(workflows, { headers })).text()).toContain('lane/box');
  const refused = [
    fetch(workflows),
    fetch(workflows, { headers: { authorization: `Bearer ${joinFile().token}` } }),
    fetch(workflows, { method: 'POST', headers }),
    fetch(workflows, { headers: { authorization: `Bearer ${readOnlyToken}` } }),
  ];
  expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([401, 401, 405, 403]);
});

test('once revoked, a node stops, and its join file reaches neither Temporal nor the artifacts', async () => {
  const [{ id }] = await farm.sql('SELECT id FROM "Attempt"');
  const task = `/node/attempts/${id}/task/given`;
  expect(await knock(joinFile(), task)).toMatch(/^200 /);
  await farm.succeed('node', 'revoke', 'box');
  expect(await node.exited).toBe(1);
  expect(node.log).toContain('revoked');
  expect(await knock(joinFile(), task)).toMatch(/^401 /);
  expect(await reachesTemporal(joinFile())).toBe(false);
  expect((await runElsewhere(CLI, 'doctor', '--config', 'box.yaml', '--join', 'box.join')).code).toBe(1);
});
