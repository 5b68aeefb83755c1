import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { PROGRAMS } from '#libs/host/programs';
import { nodeSchema } from '#libs/core/spec';
import { packageRoot } from '#libs/host/system';
import { CHART, helm } from './support/cluster.js';

const read = (path) => readFileSync(join(packageRoot, path), 'utf8');
const render = (...settings) => helm(['template', 'trialfarm', CHART, '--namespace=trialfarm', ...settings]);
const objectsOf = async (...settings) =>
  parseAllDocuments(await render(...settings.map((one) => `--set=${one}`))).flatMap(
    (document) => document.toJS() ?? [],
  );

test('the chart passes lint, and refuses values that it does not know or lacks', async () => {
  await helm(['lint', '--strict', CHART]);
  await expect(render('--set=postgress.enabled=false')).rejects.toThrow(/postgress/);
  await expect(render('--set=postgres.enabled=false')).rejects.toThrow(/postgres.url is needed/);
});

test('with external stores it starts none, and gives the services their addresses', async () => {
  const objects = await objectsOf(
    ...[
      'postgres.enabled=false,postgres.url=postgresql://db/farm',
      'temporal.enabled=false,temporal.address=front:7233',
    ],
    's3.enabled=false,s3.url=https://s3.example.invalid,s3.accessKey=a,s3.secretKey=b',
  );
  const named = (kind) => objects.filter((object) => object.kind === kind);
  expect(named('StatefulSet').map(({ metadata }) => metadata.name)).toEqual(['trialfarm-node-scripted']);
  expect(atob(named('Secret')[0].data.databaseUrl)).toBe('postgresql://db/farm');
  for (const { spec } of named('Deployment'))
    expect(spec.template.spec.containers[0].env).toContainEqual({
      name: 'TRIALFARM_TEMPORAL_ADDRESS',
      value: 'front:7233',
    });
});

test("only the API and the controller get an external Temporal's certificates and key", async () => {
  const secrets = 'temporal.tls.caSecret=ca,temporal.tls.clientSecret=client,temporal.apiKeySecret=key';
  await expect(objectsOf(secrets)).rejects.toThrow(/for an external Temporal/);
  const objects = await objectsOf(
    'temporal.enabled=false,temporal.address=front:7233,temporal.tls.serverName=front.example',
    secrets,
  );
  const knowing = objects.filter((object) =>
    /TEMPORAL_(\w+_FILE|API_KEY)|temporal-client/.test(JSON.stringify(object)),
  );
  expect(knowing.map(({ metadata }) => metadata.name)).toEqual(['trialfarm-api', 'trialfarm-controller']);
  for (const { containers, volumes } of knowing.map(({ spec }) => spec.template.spec)) {
    const [{ env, volumeMounts }] = containers;
    const find = (name) => env.find((variable) => variable.name === `TRIALFARM_TEMPORAL_${name}`);
    const findSecretOf = (name) => {
      const mount = volumeMounts.find(({ mountPath }) => mountPath === dirname(find(name).value));
      return volumes.find((volume) => volume.name === mount.name).secret.secretName;
    };
    expect(['CA_FILE', 'CERT_FILE', 'KEY_FILE'].map(findSecretOf)).toEqual(['ca', 'client', 'client']);
    expect(find('API_KEY').valueFrom.secretKeyRef).toEqual({ name: 'key', key: 'apiKey' });
    expect([find('SERVER_NAME').value, find('TLS')]).toEqual(['front.example', undefined]);
  }
});

test("only the API gets the hub's address and token, and no policy bars its way out", async () => {
  const objects = await objectsOf(
    'huggingFace.endpoint=https://mirror.example.invalid,huggingFace.tokenSecret=hf',
  );
  const knowing = objects.filter((object) => /"HF_(TOKEN|ENDPOINT)"/.test(JSON.stringify(object)));
  expect(knowing.map(({ metadata }) => metadata.name)).toEqual(['trialfarm-api']);
  expect(
    knowing[0].spec.template.spec.containers[0].env.filter(({ name }) => name.startsWith('HF_')),
  ).toEqual([
    { name: 'HF_ENDPOINT', value: 'https://mirror.example.invalid' },
    { name: 'HF_TOKEN', valueFrom: { secretKeyRef: { name: 'hf', key: 'HF_TOKEN' } } },
  ]);
  const policy = objects.find(
    ({ kind, metadata }) => kind === 'NetworkPolicy' && metadata.name === 'trialfarm-api',
  );
  expect(policy.spec.policyTypes).toEqual(['Ingress']);
});

test("the API speaks TLS, and a node's pod gets the authority but not the key", async () => {
  const objects = await objectsOf('monitoring.serviceMonitor=true');
  const named = (name, kind) => objects.find((one) => one.metadata.name === name && one.kind === kind);
  const { data } = named('trialfarm-tls', 'Secret');
  const [certificate, authority] = ['tls.crt', 'ca.crt'].map((key) => new X509Certificate(atob(data[key])));
  expect(certificate.verify(authority.publicKey)).toBe(true);
  const pod = named('trialfarm-node-scripted', 'StatefulSet').spec.template.spec;
  const url = new URL(pod.initContainers[0].env.find(({ name }) => name === 'TRIALFARM_URL').value);
  expect([url.protocol, certificate.checkHost(url.hostname)]).toEqual(['https:', 'trialfarm-api']);
  expect(pod.volumes.flatMap(({ secret }) => secret ?? [])).toEqual([
    { secretName: 'trialfarm-tls', items: [{ key: 'ca.crt', path: 'ca.crt' }] },
  ]);
  expect(named('trialfarm-monitoring', 'ServiceMonitor').spec.endpoints[0].scheme).toBe('https');

  const plain = JSON.stringify(await objectsOf('api.plainHttp=true,monitoring.serviceMonitor=true'));
  expect(plain).toContain('TRIALFARM_PLAIN_HTTP');
  expect(plain).not.toMatch(/trialfarm-tls|https:\/\/trialfarm-api|HTTPS/);
});

test('it carries the node file, the board and the alerts unchanged', async () => {
  const objects = await objectsOf(
    'monitoring.serviceMonitor=true,monitoring.alertRules=true,monitoring.labels.release=mine',
  );
  const data = Object.assign(
    {},
    ...objects.filter(({ kind }) => kind === 'ConfigMap').map((object) => object.data),
  );
  expect(nodeSchema.parse(parse(data['node.yaml'])).engines.scripted.kind).toBe('scripted');
  expect(JSON.parse(data['trialfarm.json'])).toEqual(JSON.parse(read('helm/files/board.json')));
  expect(objects.find(({ kind }) => kind === 'PrometheusRule').spec).toEqual(
    parse(read('helm/files/alerts.yaml')),
  );
  expect(objects.find(({ kind }) => kind === 'ServiceMonitor').metadata.labels.release).toBe('mine');
});

test('the image has the programs, and the chart the version, of the package', () => {
  for (const name of ['temporal', 'postgres', 'minio', 'bubblewrap', 'ripgrep'])
    expect(read('docker/Dockerfile')).toContain(PROGRAMS[name].conda);
  expect(parse(read('helm/Chart.yaml')).appVersion).toBe(JSON.parse(read('package.json')).version);
});
