import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFailed, test as plainTest } from 'vitest';
import { createClient } from '#libs/client/sdk';
import { cacheFolder, packageRoot } from '#libs/host/system';
import { until, writeFiles } from '#rig';
import { CHART, Cluster, freePort, helm } from '../support/cluster.js';
import { expectConsole } from '../support/console.js';
import { Kubelet, MISSING_IMAGE } from '../support/kubelet.js';
import { holdAt, startMockEngine } from '../support/mock-engine.js';
import { startRelay } from '../support/relay.js';
import { experiment } from '../support/specs.js';

const MODELS = '/api/v1/namespaces/farm-default-models/pods';
const cluster = new Cluster();
const mock = await startMockEngine();
mock.pages['/v1/models'] = {};
let api, kubelet, network, farm, install;

const test = (name, body) =>
  plainTest(name, () => {
    onTestFailed(() => console.error(kubelet.logs));
    return body();
  });

async function valuesWithFreePorts() {
  const ports = async (...names) =>
    Object.fromEntries(await Promise.all(names.map(async (name) => [name, await freePort()])));
  const forward = `net.createServer((near) => stream.pipeline(near, net.connect(${new URL(mock.url).port}, '127.0.0.1'), near, () => {}))
    .listen(\${PORT}, '127.0.0.1')`;
  const pod = {
    kind: 'kubernetes',
    image: 'model',
    start: [process.execPath, '-e', forward, '${MODEL}'],
    ...(await ports('port')),
  };
  const engines = {
    mock: { ...pod, nodeSelector: { gpu: 'test' } },
    brief: { ...pod, idleTimeout: '2s' },
    greedy: { ...pod, gpus: 8, scheduleTimeout: '1s' },
    missing: { ...pod, image: MISSING_IMAGE },
  };
  return {
    ...(await ports('healthPort')),
    api: await ports('port', 'temporalUiPort'),
    join: await ports('port'),
    postgres: await ports('port'),
    s3: await ports('port'),
    temporal: await ports('port', 'uiPort', 'metricsPort'),
    nodePools: [{ name: 'pods', ...(await ports('healthPort')), node: { hardware: 'test', engines } }],
  };
}

beforeAll(async () => {
  await cluster.start();
  network = await startRelay({ host: '127.0.0.1', port: 0 }, { host: '127.0.0.1', port: cluster.port });
  kubelet = new Kubelet(cluster, network.port, {
    PATH: process.env.PATH,
    TRIALFARM_CACHE: cacheFolder(),
    TRIALFARM_CONTAINER_BIN: 'none',
    TRIALFARM_TIMEOUTS: JSON.stringify({ heartbeatMs: 6000, retryPauseMs: 50 }),
  });
  await kubelet.start();
  const values = await valuesWithFreePorts();
  const file = join(writeFiles(cluster.folder, { 'values.json': JSON.stringify(values) }), 'values.json');
  install = (verb) => helm([verb, 'farm', CHART, '--values', file], cluster.kubeconfig);
  await install('install');
  const { token } = await cluster.secret('default', 'farm-trialfarm');
  api = { url: `http://127.0.0.1:${values.api.port}`, token };
  farm = createClient(api);
});

afterAll(async () => {
  await kubelet?.stop();
  network?.close();
  mock.close();
  await cluster.stop();
});

async function submit(tasks, rest) {
  const spec = experiment(tasks, rest);
  return (await farm.mutation({ submitExperiment: { __args: { spec }, id: true } })).submitExperiment.id;
}

async function finish(id) {
  const attempts = { ending: true, podFailure: true, cause: true };
  const fields = { finished: true, stateReason: true, trials: { nodes: { status: true, attempts } } };
  return until('it is finished', async () => {
    const { experiment: result } = await farm.query({ experiment: { __args: { id }, ...fields } });
    return result.finished && { stateReason: result.stateReason, trials: result.trials.nodes };
  });
}

async function modelPods() {
  return (await cluster.call('GET', MODELS)).items;
}

test('every container of the installed chart starts and becomes healthy, and it serves the console', async () => {
  const states = async () => {
    const { items } = await cluster.call('GET', '/api/v1/namespaces/default/pods');
    return Object.fromEntries(
      items.map(({ metadata, status }) => [metadata.labels['app.kubernetes.io/component'], status.phase]),
    );
  };
  const running = ['api', 'controller', 'minio', 'node', 'postgres', 'temporal'].map((name) => [
    name,
    'Running',
  ]);
  await expect
    .poll(states, { timeout: 150_000, interval: 500 })
    .toEqual({ ...Object.fromEntries(running), migrate: 'Succeeded' });
  expect((await farm.query({ nodes: { name: true, online: true, joined: true } })).nodes).toEqual([
    { name: 'farm-trialfarm-node-pods-0', online: true, joined: true },
  ]);
  await expectConsole(api.url, api.token, 'farm-trialfarm-node-pods-0');
});

test('a model is a pod with a GPU, which stays warm, and is found again after its node was killed', async () => {
  const models = { m: { engine: 'mock', id: 'costs-$(HOME)-$$' } };
  expect((await finish(await submit(['a'], { models }))).trials).toMatchObject([{ status: 'ACCEPTED' }]);
  const [pod] = await modelPods();
  expect(pod.spec.containers[0].resources.requests).toEqual({ 'nvidia.com/gpu': '1' });
  expect(kubelet.running('model').child.spawnargs.at(-1)).toBe(models.m.id);

  kubelet.running('node').child.kill('SIGKILL');
  expect((await finish(await submit(['b'], { models }))).trials).toMatchObject([{ status: 'ACCEPTED' }]);
  expect((await modelPods()).map(({ metadata }) => metadata.uid)).toEqual([pod.metadata.uid]);
  expect((await farm.query({ nodes: { loads: { loadMs: true } } })).nodes[0].loads).toHaveLength(1);
});

test('a pod that runs out of memory, or is evicted while the watch is cut, is a typed fault, and the trial is retried', async () => {
  const failOnce = async (hold, fail) => {
    await until('the model is asked', () => hold.release);
    const next = holdAt(mock, 'c');
    await fail(kubelet.running('model'));
    return next;
  };
  const first = holdAt(mock, 'c');
  const id = await submit(['c']);
  const second = await failOnce(first, async (model) => {
    await kubelet.end(model, 'SIGKILL');
    await kubelet.setStatus(
      model,
      { phase: 'Failed' },
      { terminated: { reason: 'OOMKilled', exitCode: 137 } },
    );
  });
  const third = await failOnce(second, async (model) => {
    network.cut();
    await kubelet.end(model, 'SIGKILL');
    await kubelet.setStatus(model, {
      phase: 'Failed',
      reason: 'Evicted',
      message: 'The node was low on memory.',
    });
    network.mend();
  });
  (await until('the model is asked', () => third.release))();
  expect((await finish(id)).trials).toMatchObject([
    {
      status: 'ACCEPTED',
      attempts: [
        { ending: 'ENGINE_FAULT', podFailure: 'PodOutOfMemory' },
        { ending: 'ENGINE_FAULT', podFailure: 'PodEvicted', cause: expect.stringContaining('low on memory') },
        { ending: 'EXITED', podFailure: null },
      ],
    },
  ]);
});

test('a pod that fits nowhere or lacks its image benches its model, and an idle one is removed', async () => {
  const models = Object.fromEntries(
    ['greedy', 'missing', 'brief'].map((engine) => [engine, { engine, id: engine }]),
  );
  const { stateReason, trials } = await finish(await submit(['d'], { models, placement: 'any' }));
  expect(stateReason).toMatch(/"greedy".*\(PodUnschedulable\).*Insufficient nvidia.com\/gpu/);
  expect(stateReason).toMatch(/"missing".*\(PodImagePull\).*Back-off pulling/);
  expect(trials.map(({ status }) => status).sort()).toEqual(['ACCEPTED', 'ERRORED', 'ERRORED']);
  await finish(await submit(['e'], { models: { brief: models.brief } }));
  await expect.poll(modelPods, { timeout: 60_000 }).toEqual([]);
});

test("the node's account can read no secret, and make no pod beside the farm's own", async () => {
  const token = await cluster.tokenOf('default', 'farm-trialfarm-node');
  const tries = [
    ['GET', MODELS],
    ['GET', '/api/v1/namespaces/default/secrets/farm-trialfarm'],
    ['GET', '/api/v1/namespaces/farm-default-models/secrets'],
    ['POST', '/api/v1/namespaces/default/pods', {}],
  ];
  const answers = await Promise.all(
    tries.map(([method, path, body]) => cluster.request(method, path, body, token)),
  );
  expect(answers.map(({ status }) => status)).toEqual([200, 403, 403, 403]);
});

test('an upgrade keeps the secrets, and the API server takes the plain manifests and a GPU pool', async () => {
  const before = await cluster.secret('default', 'farm-trialfarm');
  await install('upgrade');
  expect(await cluster.secret('default', 'farm-trialfarm')).toEqual(before);

  const pool = {
    name: 'gpu',
    replicas: 0,
    gpus: 1,
    sandbox: 'privileged',
    cache: { hostPath: '/weights' },
    node: {},
  };
  const placed = { ...pool, nodeSelector: { gpu: 'none' }, tolerations: [{ operator: 'Exists' }] };
  await kubelet.stop();
  const values = [
    '--values',
    join(packageRoot, 'k8s/values.yaml'),
    '--set-json',
    `nodePools=${JSON.stringify([placed])}`,
  ];
  await helm(
    ['install', 'trialfarm', CHART, ...values, '--set', 'join.serviceType=NodePort'],
    cluster.kubeconfig,
  );
  const { spec } = await cluster.call(
    'GET',
    '/apis/apps/v1/namespaces/default/statefulsets/trialfarm-node-gpu',
  );
  expect(spec.template.spec).toMatchObject({
    nodeSelector: { gpu: 'none' },
    containers: [{ resources: { limits: { 'nvidia.com/gpu': '1' } } }],
  });
});
