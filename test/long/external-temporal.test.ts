// A real Temporal behind nginx, which has one port that asks for a client certificate, and one that asks for an API key.

import { spawn } from 'node:child_process';
import { join } from 'node:path';
import getPort from 'get-port';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { SEARCH_ATTRIBUTES } from '#libs/core/protocol';
import { condaEnvironment, findProgram, PROGRAMS } from '#libs/host/programs';
import { cacheFolder, endProcess, exec, identify, isRoot, removeFolder } from '#libs/host/system';
import { newFolder, NodeProcess, quietly, until, writeFiles } from '#rig';
import { Farm, outline } from '../support/farm.js';
import { experiment } from '../support/specs.js';

const API_KEY = 'key-of-this-farm';
const ports = {
  plain: await getPort(),
  ui: await getPort(),
  mutual: await getPort(),
  keyed: await getPort(),
};
const folder = writeFiles(newFolder(), {
  'nginx.conf': `${isRoot() ? 'user root;' : ''} daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off;
      ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`).join(' ')}
      ssl_certificate server.crt; ssl_certificate_key server.key; http2 on; grpc_read_timeout 100s;
      server {
        listen 127.0.0.1:${ports.mutual} ssl; ssl_client_certificate ca.crt; ssl_verify_client on;
        location / { grpc_pass 127.0.0.1:${ports.plain}; }
      }
      server {
        listen 127.0.0.1:${ports.keyed} ssl;
        if ($http_authorization != "Bearer ${API_KEY}") { return 401; }
        if ($http_temporal_namespace != "keyed") { return 400; }
        location /temporal.api.operatorservice { return 403; }
        location / { grpc_pass 127.0.0.1:${ports.plain}; }
      }
    }`,
});
const file = (name) => join(folder, name);
const servers = [];
const start = (program, args) => servers.push(identify(spawn(program, args, { stdio: 'ignore' }).pid));
const engines = { scripted: { kind: 'scripted' } };
const models = { m: { engine: 'scripted', id: 'good' } };

beforeAll(async () => {
  const bin = join(await condaEnvironment(['nginx', 'openssl'], cacheFolder(), quietly), 'bin');
  const issue = (name, ...more) =>
    exec(
      join(bin, 'openssl'),
      [
        ...`req -x509 -newkey rsa:2048 -noenc -subj /CN=${name} -keyout ${name}.key -out ${name}.crt`.split(
          ' ',
        ),
        ...more,
      ],
      { cwd: folder },
    );
  const signed = '-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE'.split(' ');
  await issue('ca');
  await issue('server', ...signed, '-addext', 'subjectAltName=DNS:temporal.example.invalid,DNS:localhost');
  await issue('client', ...signed);

  const temporal = await findProgram(PROGRAMS.temporal, { cache: cacheFolder(), progress: quietly });
  const options = `server start-dev --ip 127.0.0.1 --port ${ports.plain} --ui-port ${ports.ui} -n mutual -n keyed`;
  start(temporal, options.split(' '));
  const nginxOptions = ['-p', folder, '-c', 'nginx.conf', '-e', 'nginx.log'];
  await exec(join(bin, 'nginx'), ['-t', ...nginxOptions]);
  start(join(bin, 'nginx'), nginxOptions);
  // As the operator of a hosted Temporal would.
  const attributes = SEARCH_ATTRIBUTES.map((name) => `--name ${name} --type Keyword`).join(' ');
  const create = `operator search-attribute create --address 127.0.0.1:${ports.plain} -n keyed ${attributes}`;
  await until('Temporal answers', () => exec(temporal, create.split(' ')), 60_000, 1000);
});
afterAll(async () => {
  for (const server of servers) await endProcess(server, 'SIGTERM', 10_000);
  await removeFolder(folder);
});

const SETTINGS = {
  'a client certificate': {
    TRIALFARM_TEMPORAL_ADDRESS: `127.0.0.1:${ports.mutual}`,
    TRIALFARM_TEMPORAL_NAMESPACE: 'mutual',
    TRIALFARM_TEMPORAL_SERVER_NAME: 'temporal.example.invalid',
    TRIALFARM_TEMPORAL_CA_FILE: file('ca.crt'),
    TRIALFARM_TEMPORAL_CERT_FILE: file('client.crt'),
    TRIALFARM_TEMPORAL_KEY_FILE: file('client.key'),
  },
  'an API key': {
    TRIALFARM_TEMPORAL_ADDRESS: `localhost:${ports.keyed}`,
    TRIALFARM_TEMPORAL_NAMESPACE: 'keyed',
    TRIALFARM_TEMPORAL_CA_FILE: file('ca.crt'),
    TRIALFARM_TEMPORAL_API_KEY: API_KEY,
  },
};

test.for(Object.keys(SETTINGS))("with %s, the farm's own node and a joined one both work", async (way) => {
  const farm = new Farm();
  onTestFinished(() => farm.destroy());
  farm.write({ 'node.yaml': JSON.stringify({ name: 'main', hardware: 'test', engines }) });
  expect(await farm.cli(['up', '--config', 'node.yaml'], SETTINGS[way])).toMatchObject({ code: 0 });
  await farm.succeed('invite', 'box', '--out', 'box.join', '--address', '127.0.0.1');
  await new NodeProcess(farm, { name: 'box', engines }, { joinFile: 'box.join' }).start().online();
  for (const name of ['main', 'box']) {
    const [trial] = await farm.run(experiment(['t'], { models, nodes: { names: [name] } }));
    expect([outline(trial), trial.attempts[0].node]).toEqual(['ACCEPTED: EXITED PASS', name]);
  }
});

test('settings that cannot work are refused by name, before anything starts', async () => {
  const farm = new Farm();
  onTestFinished(() => farm.destroy());
  const wrong = {
    'CA_FILE: cannot read a certificate': { TRIALFARM_TEMPORAL_CA_FILE: file('nginx.conf') },
    'CERT_FILE: cannot read a certificate': { TRIALFARM_TEMPORAL_CERT_FILE: file('missing') },
    'KEY_FILE: must be set along with': { TRIALFARM_TEMPORAL_KEY_FILE: '' },
    'KEY_FILE: is not the key of': { TRIALFARM_TEMPORAL_KEY_FILE: file('server.key') },
    'TLS: is false, but': { TRIALFARM_TEMPORAL_TLS: 'false' },
  };
  for (const [message, change] of Object.entries(wrong)) {
    expect(
      await farm.cli(['up', '--no-node'], { ...SETTINGS['a client certificate'], ...change }),
    ).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`TRIALFARM_TEMPORAL_${message}`),
    });
  }
});
