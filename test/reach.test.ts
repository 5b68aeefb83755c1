// Holds a farm against the tables of docs/reference/access.md.

import 'reflect-metadata';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { text } from 'node:stream/consumers';
import { RequestMethod } from '@nestjs/common';
import {
  buildSchema,
  getNamedType,
  isInputObjectType,
  isLeafType,
  isListType,
  isRequiredArgument,
} from 'graphql';
import { createClient as createSocketClient } from 'graphql-ws';
import { glob } from 'tinyglobby';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import WebSocket from 'ws';
import { FARM_SERVER_NAME, PROTOCOL_HEADER, PROTOCOL_VERSION } from '#libs/core/protocol';
import { openRequest, packageRoot, pause } from '#libs/host/system';
import { Farm } from './support/farm.js';
import { writeGrafanaStandIn } from './support/grafana.js';

// Only 127.0.0.1 counts as loopback, so this stands for the machine's address on a network.
const HOST = '127.0.0.2';
/** A socket's state in /proc/net/tcp. */
const LISTENING = '0A';
const farm = new Farm();
const read = (path) => readFileSync(join(packageRoot, path), 'utf8');
const namesIn = (cell) => [...cell.matchAll(/`(.+?)`/g)].map(([, name]) => name);

function readTable(heading) {
  const section = read('docs/reference/access.md').split(`\n## ${heading}\n`)[1].split('\n## ')[0];
  const rows = section.split('\n').filter((line) => line.startsWith('|'));
  return rows.slice(2).map((row) =>
    row
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
}

const PORTS = readTable('Ports').flatMap(([names, , withListen, , stranger]) =>
  namesIn(names).map((name) => ({ name, withListen, stranger })),
);
const ROUTES = readTable('Routes').flatMap(([routes, who, page]) =>
  namesIn(routes).map((route) => ({ route, who, isPage: page === 'Yes' })),
);

/** The headers of each caller. */
let callers, joinFile;

beforeAll(async () => {
  Object.assign(farm.env, {
    TRIALFARM_GRAFANA_BIN: writeGrafanaStandIn(join(farm.folder, 'grafana')),
    // As in the shell of someone who runs a MinIO of their own.
    MINIO_PROMETHEUS_AUTH_TYPE: 'public',
  });
  await farm.succeed('up', '--no-node', '--grafana', '--listen', HOST);
  await farm.succeed('invite', 'box', '--out', 'box.join');
  joinFile = JSON.parse(readFileSync(join(farm.folder, 'box.join'), 'utf8'));
  const { token, readOnlyToken } = farm.settings;
  const bearer = (secret) => ({ authorization: `Bearer ${secret}` });
  const password = (secret) => ({ authorization: `Basic ${btoa(`me:${secret}`)}` });
  const [full, readOnly] = [await signIn(token), await signIn(readOnlyToken)];
  callers = {
    stranger: {},
    guess: bearer('user-guess'),
    node: bearer(joinFile.token),
    'node password': password(joinFile.token),
    'read-only': bearer(readOnlyToken),
    'read-only key': bearer(readOnly.key),
    'read-only password': password(readOnlyToken),
    'read-only cookie': { cookie: readOnly.cookie },
    full: bearer(token),
    'full key': bearer(full.key),
    'full password': password(token),
    'full cookie': { cookie: full.cookie },
    'another host': { ...bearer(token), host: 'other.test' },
    'another origin': { ...bearer(token), origin: 'http://127.0.0.1:1' },
    'another site': { ...bearer(token), 'sec-fetch-site': 'same-site' },
  };
});
afterAll(() => farm.destroy());

async function signIn(token) {
  const { data } = await farm.post('{ signInUrl }', {}, token);
  const [url, code] = data.signInUrl.split('#');
  const response = await fetch(url, { method: 'POST', headers: { 'x-trialfarm-code': code } });
  return { ...(await response.json()), cookie: response.headers.get('set-cookie').split(';')[0] };
}

async function ask(url, options = {}) {
  const { request, response } = openRequest(new URL(url), options);
  request.end();
  const answer = await response;
  const body = await text(answer);
  if (answer.statusCode !== 429) return { status: answer.statusCode, body };
  await pause(answer.headers['retry-after'] * 1000);
  return ask(url, options);
}

/** The callers that get past the door. Behind it, a route may still refuse what they ask for. */
async function findAdmitted(url, method) {
  const admitted = [];
  for (const [index, [name, given]] of Object.entries(callers).entries()) {
    const headers = { [PROTOCOL_HEADER]: PROTOCOL_VERSION, ...given };
    // Each address has a rate limit of its own.
    const { status, body } = await ask(url, { method, headers, localAddress: `127.0.1.${index + 1}` });
    const isRefused =
      status === 403 && /read-only|not meant for|another origin|does not answer to/.test(body);
    if (status !== 401 && !isRefused) admitted.push(name);
  }
  return admitted;
}

function listExpected(who, isPage) {
  const names = Object.keys(callers).filter((name) => !name.startsWith('another'));
  if (who === 'Anyone') return names;
  const role = { Users: /^(full|read-only)/, Full: /^full/, Nodes: /^node$/ }[who];
  return names.filter((name) => role.test(name) && (isPage || !/password|cookie/.test(name)));
}

test('the page lists every port, and each is as open as it says', async () => {
  const { ports } = farm.settings;
  expect(PORTS.map(({ name }) => name).sort()).toEqual(Object.keys(ports).sort());
  const knock = (url, options) =>
    ask(url, options).then(
      ({ status }) => String(status),
      ({ code }) => (code === 'ECONNREFUSED' ? 'Off' : 'No answer'),
    );
  const tls = { ca: joinFile.tls.ca, servername: FARM_SERVER_NAME };
  for (const { name, withListen, stranger } of PORTS) {
    const seen = {
      loopback: await knock(`http://127.0.0.1:${ports[name]}/metrics`),
      tls: await knock(`https://${HOST}:${ports[name]}/metrics`, tls),
      plain: await knock(`http://${HOST}:${ports[name]}/metrics`, { headers: callers.full }),
    };
    expect(seen, name).toMatchObject(
      withListen === 'TLS'
        ? { tls: stranger, plain: expect.stringMatching(/^(400|No answer)$/) }
        : { loopback: stranger, tls: 'Off', plain: 'Off' },
    );
  }
});

test('no service listens on a port that the page does not list', async () => {
  // A process may close a descriptor meanwhile, which `find` passes over.
  const pids = (await farm.status()).services.map(({ pid }) => pid);
  const { stdout: held } = spawnSync('find', [...pids.map((pid) => `/proc/${pid}/fd`), '-printf', '%l\n'], {
    encoding: 'utf8',
  });
  const open = ['tcp', 'tcp6']
    .flatMap((table) => readFileSync(`/proc/net/${table}`, 'utf8').split('\n'))
    .map((line) => line.trim().split(/ +/))
    .filter((cells) => cells[3] === LISTENING && held.includes(`socket:[${cells[9]}]`))
    .map(([, address]) => parseInt(address.split(':')[1], 16));
  // Temporal's front holds the others, and Temporal's own are in another network.
  const listed = Object.entries(farm.settings.ports).filter(([name]) => !name.startsWith('temporal'));
  expect(new Set(open)).toEqual(new Set(listed.map(([, port]) => port)));
});

test('MinIO gives a stranger no metrics, console or listing', async () => {
  const paths = ['/', '/trialfarm', '/minio/admin/v3/info', '/minio/prometheus/metrics'];
  const metrics = ['v2/metrics/cluster', 'v2/metrics/node', 'v2/metrics/bucket', 'metrics/v3'];
  for (const path of [...paths, ...metrics.map((name) => `/minio/${name}`)]) {
    const headers = { accept: 'text/html', 'user-agent': 'Mozilla/5.0' };
    expect((await ask(farm.addresses.minio + path, { headers })).status, path).toBe(403);
  }
});

test('Prometheus admits only the read-only token, as a password', async () => {
  const statusOf = async (path, login) => {
    const headers = login && { authorization: `Basic ${btoa(login)}` };
    return (await ask(farm.addresses.prometheusUrl + path, { headers })).status;
  };
  for (const path of ['/api/v1/query?query=up', '/federate', '/api/v1/status/config', '/-/ready']) {
    const logins = [undefined, 'trialfarm:', 'trialfarm:guess', `trialfarm:${farm.settings.readOnlyToken}`];
    expect(await Promise.all(logins.map((login) => statusOf(path, login))), path).toEqual([
      401, 401, 401, 200,
    ]);
  }
});

test("the board admits users, and Grafana sees none of their secrets and has only the home's socket", async () => {
  const url = `${farm.addresses.grafanaUrl}/api/ds/query?a=b`;
  expect(await findAdmitted(url, 'POST')).toEqual(listExpected('Users', true));
  const headers = { ...callers.full, cookie: `${callers['full cookie'].cookie}; theme=dark` };
  const seen = await (await fetch(url, { method: 'POST', headers, body: 'up' })).json();
  expect(seen).toMatchObject({ url: '/api/ds/query?a=b', body: 'up', headers: { cookie: 'theme=dark' } });
  expect(seen.headers).not.toHaveProperty('authorization');
  const folder = join(farm.home, 'monitoring');
  expect(seen.env).toMatchObject({
    GF_SERVER_PROTOCOL: 'socket',
    GF_SERVER_SOCKET: `${folder}/grafana/socket`,
  });
  expect(statSync(folder).mode & 0o777).toBe(0o700);
});

test('at the gate, a node may know the farm by any name', async () => {
  const headers = { ...callers.node, [PROTOCOL_HEADER]: PROTOCOL_VERSION, host: 'vpn-name.test' };
  const options = { ...joinFile.tls, servername: FARM_SERVER_NAME, headers };
  expect((await ask(`https://${HOST}:${joinFile.port}/node/greeting`, options)).status).toBe(200);
  expect((await ask(`https://${HOST}:${farm.settings.ports.api}/node/greeting`, options)).status).toBe(403);
});

test('the page lists every route', async () => {
  const files = await glob('dist/services/api/src/**/*.controller.js', { cwd: packageRoot, absolute: true });
  const exported = (await Promise.all(files.map((file) => import(file)))).flatMap(Object.values);
  const pathsOf = (target) =>
    [(typeof target === 'function' && Reflect.getMetadata('path', target)) || []].flat();
  const declared = exported.flatMap((controller) =>
    pathsOf(controller).flatMap((prefix) =>
      Object.values(Object.getOwnPropertyDescriptors(controller.prototype))
        .filter(({ value }) => value !== controller)
        .flatMap(({ value: handler }) =>
          pathsOf(handler).map((path) => {
            const method = RequestMethod[Reflect.getMetadata('method', handler)];
            return `${method} ${posix.resolve('/', `./${prefix}`, `./${path}`)}`;
          }),
        ),
    ),
  );
  expect(ROUTES.map(({ route }) => route).sort()).toEqual(
    [...declared, 'GET /graphql', 'POST /graphql'].sort(),
  );
});

test('the Temporal UI admits the full role, which can change nothing there', async () => {
  const api = `${farm.addresses.guardedUiUrl}/api/v1/namespaces`;
  expect(await findAdmitted(api, 'GET')).toEqual(listExpected('Full', true));
  const headers = callers.full;
  expect(await ask(api, { headers })).toEqual({ status: 200, body: expect.stringContaining('default') });
  for (const path of ['', '/terminate', '/signal/wake', '/query/__a/../../terminate'])
    expect(
      (await ask(api, { method: 'POST', headers, path: `/api/v1/namespaces/default/workflows/a${path}` }))
        .status,
    ).toBe(405);
});

test('each field of GraphQL admits whom the page says', async () => {
  const schema = buildSchema(read('services/api/schema.graphql'));
  const [[, ofMutations], [listed, ofListed], [, ofOthers]] = readTable('GraphQL');
  const valueOf = ({ ofType: type }) =>
    isInputObjectType(type)
      ? '{}'
      : isListType(type)
        ? '[]'
        : ({ Int: '1', Float: '1', Boolean: 'true' }[type.name] ?? '"!"');
  const sockets = {};
  for (const role of ['full', 'read-only', 'read-only key']) {
    const url = farm.addresses.graphqlUrl.replace('http', 'ws');
    sockets[role] = createSocketClient({
      url,
      webSocketImpl: WebSocket,
      connectionParams: callers[role],
      lazy: false,
    });
    onTestFinished(() => sockets[role].dispose());
  }
  const seen = [];
  for (const kind of ['query', 'mutation', 'subscription']) {
    for (const { name, args, type } of Object.values(schema.getRootType(kind).getFields())) {
      seen.push(name);
      const given = args.filter(isRequiredArgument).map((arg) => `${arg.name}: ${valueOf(arg.type)}`);
      const query = `${kind} { ${name}${given.length > 0 ? `(${given.join()})` : ''} ${isLeafType(getNamedType(type)) ? '' : '{ __typename }'} }`;
      const who = kind === 'mutation' ? ofMutations : namesIn(listed).includes(name) ? ofListed : ofOthers;
      for (const [role, socket] of Object.entries(sockets)) {
        const answers = socket.iterate({ query });
        const errors = [
          await answers.next().then(
            ({ value }) => value.errors,
            (thrown) => thrown,
          ),
        ];
        await answers.return();
        if (kind !== 'subscription')
          errors.push((await farm.post(query, {}, callers[role].authorization.slice(7))).errors);
        for (const found of errors) {
          expect(found?.[0].extensions?.code, query).not.toBe('GRAPHQL_VALIDATION_FAILED');
          const isRefused = /^This token is (read-only$|not meant)|^Nobody may/.test(found?.[0].message);
          expect(isRefused, `${role}: ${query}`).toBe(who === 'Full' && role !== 'full');
        }
      }
    }
  }
  expect(seen).toEqual(expect.arrayContaining(namesIn(listed)));
});

test('a WebSocket admits the callers that `POST /graphql` does', async () => {
  const admitted = [];
  for (const [name, headers] of Object.entries(callers)) {
    const socket = new WebSocket(farm.addresses.graphqlUrl.replace('http', 'ws'), 'graphql-transport-ws', {
      headers,
    });
    socket.on('open', () => socket.send('{"type":"connection_init"}'));
    socket.on('message', () => admitted.push(name) && socket.close());
    await once(socket, 'close').catch(({ message }) => expect(message).toContain('403'));
  }
  expect(admitted).toEqual(listExpected('Users', false));
});

test('each route admits whom the page says', async () => {
  // That one ends the callers' sign-ins.
  const isLast = ({ route }) => Number(route === 'POST /sign-out');
  for (const { route, who, isPage } of ROUTES.toSorted((a, b) => isLast(a) - isLast(b))) {
    const [method, path] = route.split(' ');
    const url = farm.addresses.api + path.replace(/[:*]\w+/g, 'x');
    expect(await findAdmitted(url, method), route).toEqual(listExpected(who, isPage));
  }
});
