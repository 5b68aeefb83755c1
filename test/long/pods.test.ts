// Builds the images of docker/, and runs the chart's pods in them. It needs root and debootstrap.

import { readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { createClient } from '#libs/client/sdk';
import { isRoot, packageRoot, removeFolder } from '#libs/host/system';
import { findPodman, newFolder, until, writeFiles } from '#rig';
import { buildMicromambaImage, buildNodeImage } from '../support/base-images.js';
import { CHART, freePort, helm } from '../support/cluster.js';
import { expectConsole } from '../support/console.js';
import { passesProbe } from '../support/kubelet.js';
import { PodmanPods } from '../support/podman-pods.js';
import { ASK, experiment, shell, SOLVE, task } from '../support/specs.js';

const read = (path) => readFileSync(join(packageRoot, path), 'utf8');
const IMAGE = `trialfarm:${JSON.parse(read('package.json')).version}`;
const SLOW = { timeout: 1_200_000 };
const folder = newFolder();
let podman, pods, api, farm;

const build = (file, tag, ...flags) =>
  podman(
    'build',
    '--quiet',
    '--layers=false',
    '--pull=never',
    '--network=host',
    ...flags,
    '-f',
    join(packageRoot, file),
    '-t',
    tag,
    packageRoot,
  );

async function buildImages() {
  const [node, micromamba] = [...read('docker/Dockerfile').matchAll(/^FROM (\S+)/gm)].map(([, name]) => name);
  await buildNodeImage(podman, node, join(folder, 'node'));
  await buildMicromambaImage(podman, micromamba, node, join(folder, 'micromamba'));
  await build('docker/Dockerfile', IMAGE);
}

async function renderChart() {
  const ports = async (...names) =>
    Object.fromEntries(await Promise.all(names.map(async (name) => [name, await freePort()])));
  const node = { engines: { scripted: { kind: 'scripted' } } };
  const values = {
    ...(await ports('healthPort')),
    api: await ports('port', 'temporalUiPort'),
    join: await ports('port'),
    postgres: await ports('port'),
    s3: await ports('port'),
    temporal: await ports('port', 'uiPort', 'metricsPort'),
    nodePools: [
      { name: 'usual', node, ...(await ports('healthPort')) },
      { name: 'privileged', sandbox: 'privileged', node, ...(await ports('healthPort')) },
    ],
  };
  writeFiles(folder, { 'values.json': JSON.stringify(values) });
  const text = await helm(['template', 'trialfarm', CHART, '--values', join(folder, 'values.json')]);
  return { port: values.api.port, objects: parseAllDocuments(text).flatMap((one) => one.toJS() ?? []) };
}

beforeEach(({ skip }) => skip(!isRoot(), 'Only root may run debootstrap, and map a range of users'));
beforeAll(async () => {
  if (!isRoot()) return;
  ({ podman } = await findPodman(join(folder, 'podman')));
  await buildImages();
  const { port, objects } = await renderChart();
  pods = new PodmanPods(podman, objects, join(folder, 'volumes'));
  api = { url: `http://127.0.0.1:${port}`, token: pods.readSecret('trialfarm').token };
  farm = createClient(api);
}, 2_400_000);

afterAll(async () => {
  await podman?.('rm', '--all', '--force', '--time=0');
  await removeFolder(folder);
});

const poolOf = (name) => pods.find('StatefulSet', `trialfarm-node-${name}`);

async function startNode(pool) {
  const pod = await pods.start(poolOf(pool));
  onTestFinished(async () => {
    await podman('stop', '--time=120', pod);
    expect(await podman('wait', pod)).toBe('0');
  });
  await until(`${pod} is online`, async () =>
    (await farm.query({ nodes: { name: true, online: true } })).nodes.some(
      (node) => node.name === pod && node.online,
    ),
  );
  return pod;
}

async function finish(id) {
  const attempts = { node: true, cause: true, findings: { code: true } };
  const fields = { finished: true, trials: { nodes: { status: true, statusReason: true, attempts } } };
  const ask = async () => (await farm.query({ experiment: { __args: { id }, ...fields } })).experiment;
  await until('it is finished', async () => (await ask()).finished, 900_000, 1000);
  return (await ask()).trials.nodes;
}

/** Its agent passes only if it is cut off from the pod, and its workspace is an overlay on what a toolchain made. */
async function runConfinedTrial() {
  const files = {
    'task.yaml': JSON.stringify({
      toolchain: ['jq'],
      setup: 'jq --version >made.txt',
      checks: [{ name: 'answer', run: 'cmp answer.txt expected.txt' }],
    }),
  };
  const script = `set -ex
    for path in /var/lib/trialfarm/join.json /etc/trialfarm /opt/trialfarm; do [ ! -e $path ]; done
    [ "$(cat /proc/1/comm)" = bwrap ]
    [ "$(readlink /proc/self/ns/net)" != '${readlinkSync('/proc/self/ns/net')}' ]
    grep '^overlay /work ' /proc/mounts
    grep jq made.txt; rm made.txt; git status; python3 -c pass; rg --version
    ${ASK}
    ${SOLVE}`;
  const spec = experiment([task('confined', files)], {
    models: { m: { engine: 'scripted', id: 'good' } },
    agents: { a: shell(script) },
  });
  return finish(
    (await farm.mutation({ submitExperiment: { __args: { spec }, id: true } })).submitExperiment.id,
  );
}

test(
  'the stores, the migration, the controller and the API start from the image, and pass their probes',
  SLOW,
  async () => {
    const workloads = pods.objects.filter(
      ({ metadata, spec }) => spec?.template && metadata.labels['app.kubernetes.io/component'] !== 'node',
    );
    expect(workloads).toHaveLength(6);
    for (const workload of workloads) await pods.start(workload);
    expect(await podman('wait', 'trialfarm-migrate-1-0')).toBe('0');
    for (const { metadata, spec } of workloads.filter(({ kind }) => kind !== 'Job'))
      await until(`${metadata.name} is ready`, () => passesProbe(spec.template.spec.containers[0]));
    await expectConsole(api.url, api.token, 'The farm has no node');
  },
);

test("a node runs real opencode under the chart's security settings, and stops cleanly", SLOW, async () => {
  const pod = await startNode('usual');
  const inside = await podman('exec', pod, 'cat', '/proc/1/status', '/proc/1/uid_map', '/proc/1/mounts');
  for (const line of [
    /^Uid:\s+1000\s/m,
    /^CapBnd:\s+0+$/m,
    /^NoNewPrivs:\s+1$/m,
    /^ +0 +1048576 /m,
    /^\S+ \/ \S+ ro,/m,
  ])
    expect(inside).toMatch(line);
  expect(await runConfinedTrial()).toMatchObject([{ status: 'ACCEPTED', attempts: [{ node: pod }] }]);

  const file = JSON.stringify({
    name: 'real',
    tasks: ['/opt/trialfarm/examples/tasks/rename-across-files'],
    models: { good: { engine: 'scripted', id: 'good', context: 65536 } },
    agents: { opencode: { kind: 'opencode' } },
  });
  const submit = 'echo "$0" >/tmp/real.yaml && trialfarm submit /tmp/real.yaml --json';
  const { id } = JSON.parse(await podman('exec', 'trialfarm-api-0', 'sh', '-c', submit, file));
  expect(await finish(id)).toMatchObject([{ status: 'ACCEPTED', attempts: [{ node: pod, findings: [] }] }]);
});

test('so does a pool with `sandbox: privileged`', SLOW, async () => {
  const pod = await startNode('privileged');
  expect(await runConfinedTrial()).toMatchObject([{ status: 'ACCEPTED', attempts: [{ node: pod }] }]);
});

test('a pod whose /proc is masked takes no work, and says why', SLOW, async () => {
  const pool = structuredClone(poolOf('usual'));
  delete pool.spec.template.spec.containers[0].securityContext.procMount;
  const pod = await pods.start(pool);
  expect(await podman('wait', pod)).toBe('1');
  expect(await pods.readLog(pod)).toContain('/proc must be unmasked');
});

test('the image with llama.cpp has its CUDA build on PATH', SLOW, async () => {
  // A mirror of conda-forge may have the default build only for the processor.
  await build('docker/llama.Dockerfile', 'llama', '--build-arg=LLAMA_BUILD=7880');
  const script = 'id -u; command -v llama-server; ls /opt/llama/lib /opt/llama/bin';
  expect(await podman('run', '--rm', '--entrypoint=sh', 'llama', '-c', script)).toMatch(
    /^1000\n\/opt\/llama\/bin\/llama-server\n.*libggml-cuda/s,
  );
});
