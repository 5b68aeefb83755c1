import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { status } from '@grpc/grpc-js';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { buildGateTarget } from '#activities/shared/workers';
import { findFarm, NodeClient } from '#libs/client/http';
import { CONTROL_QUEUE, gradeQueue, nodeQueue } from '#libs/core/protocol';
import { NodeProcess, until } from '#rig';
import { openConnection } from '#workflows/client';
import { outline } from './support/farm.js';
import { holdAt, startMockEngine } from './support/mock-engine.js';
import { SharedFarm } from './support/shared-farm.js';
import { ASK, experiment, shell, SOLVE } from './support/specs.js';
import { writeTinyGguf } from './support/tiny-gguf.js';

const farm = new SharedFarm();
const mock = await startMockEngine();
const engines = { mock: { kind: 'openai', url: mock.url } };
const namespace = 'default';
const connections = [];
let runner, grader;

/** A machine with a join file, which makes its own calls. */
async function invite(name, roles) {
  await farm.succeed('invite', name, '--out', `${name}.join`, '--roles', roles, '--address', '127.0.0.1');
  const joinFile = JSON.parse(readFileSync(join(farm.folder, `${name}.join`), 'utf8'));
  const found = await findFarm(joinFile);
  const connection = openConnection(buildGateTarget(found.address, namespace, joinFile.tls), {
    interceptors: [],
  });
  connections.push(connection);
  const api = new NodeClient(found.farm);
  return { api, connection, temporal: connection.workflowService, secret: found.historySecret };
}

const poll = ({ temporal }, name, more = {}) =>
  temporal.pollActivityTaskQueue({ namespace, taskQueue: { name }, ...more });
const codeOf = (call) =>
  call.then(
    () => 'OK',
    ({ code }) => status[code],
  );
const statusOf = (call) =>
  call.then(
    () => 200,
    (error) => error.status,
  );

beforeAll(async () => {
  await farm.up(undefined, '--no-node');
  runner = await invite('runner', 'run');
  grader = await invite('grader', 'grade');
  await invite('box', 'run,grade');
  await new NodeProcess(farm, { name: 'box', engines }, { joinFile: 'box.join' }).start().online();
});
afterAll(async () => {
  for (const connection of connections) await connection.close();
  await farm.destroy().finally(mock.close);
});

test("the gate has only a worker's methods, and gives a node only its own queues", async () => {
  const { temporal, connection } = runner;
  const all = Object.keys(temporal).filter((name) => name !== 'rpcImpl');
  const answered = [];
  for (const name of all)
    if ((await codeOf(temporal[name]({ namespace }))) !== 'UNIMPLEMENTED') answered.push(name);
  expect(all.length).toBeGreaterThan(80);
  expect(answered.sort()).toEqual([
    'describeNamespace',
    'getSystemInfo',
    'pollActivityTaskQueue',
    'recordActivityTaskHeartbeat',
    'respondActivityTaskCanceled',
    'respondActivityTaskCompleted',
    'respondActivityTaskFailed',
    'shutdownWorker',
  ]);
  expect(await codeOf(connection.operatorService.listSearchAttributes({ namespace }))).toBe('UNIMPLEMENTED');
  expect((await temporal.describeNamespace({ namespace: 'temporal-system' })).namespaceInfo.name).toBe(
    namespace,
  );

  const foreign = [
    nodeQueue('box'),
    CONTROL_QUEUE,
    gradeQueue(false),
    gradeQueue(true),
    `/_sys/${nodeQueue('box')}/1`,
  ];
  for (const queue of foreign) {
    expect(await codeOf(poll(runner, queue)), queue).toBe('PERMISSION_DENIED');
    expect(await codeOf(temporal.shutdownWorker({ namespace, taskQueue: queue })), queue).toBe(
      'PERMISSION_DENIED',
    );
  }
});

test("a task's result counts only from the node that took the task, also after the API has restarted", async () => {
  const dispatcher = farm.openDispatcher();
  const answer = dispatcher.askServing('runner', [], 120_000);
  const { taskToken } = await poll(runner, nodeQueue('runner'), { identity: 'box' });
  const resultOf = (value) => ({
    payloads: [
      { metadata: { encoding: Buffer.from('json/plain') }, data: Buffer.from(JSON.stringify(value)) },
    ],
  });
  const report = ({ temporal }, token) =>
    Promise.all(
      [
        temporal.recordActivityTaskHeartbeat({ namespace, taskToken: token }),
        temporal.respondActivityTaskCompleted({ namespace, taskToken: token, result: resultOf('forged') }),
        temporal.respondActivityTaskFailed({ namespace, taskToken: token, failure: { message: 'forged' } }),
        temporal.respondActivityTaskCanceled({ namespace, taskToken: token }),
      ].map(codeOf),
    );
  const refused = Array(4).fill('PERMISSION_DENIED');
  expect(await report(grader, taskToken)).toEqual(refused);
  // Temporal's own token, which can be made from a task's ids.
  expect(await report(runner, taskToken.subarray(32))).toEqual(refused);
  expect(await report(runner, Buffer.concat([taskToken, Buffer.from([8, 1])]))).toEqual(refused);

  await farm.kill('api');
  const own = { namespace, taskToken, result: resultOf('own') };
  await until(
    'the gate takes the result',
    async () => (await codeOf(runner.temporal.respondActivityTaskCompleted(own))) === 'OK',
  );
  expect(await answer).toBe('own');
});

test('the API gives a node what its own work needs, and only while it lasts', async () => {
  writeTinyGguf(join(farm.folder, 'm.gguf'), {});
  const weights = JSON.parse(await farm.succeed('model', 'push', 'm.gguf', '--json'));
  farm.write({ 'extra/note.md': 'A private skill.', evidence: 'evidence' });
  const agents = { a: { ...shell(`${ASK} && ${SOLVE}`), files: ['extra'] } };
  const spec = experiment(['held'], { agents, nodes: { names: ['box'] }, preflight: {} });
  farm.write({ 'held.yaml': JSON.stringify(spec) });
  const hold = holdAt(mock, 'held');
  const id = (await farm.succeed('submit', 'held.yaml')).trim();
  await until('the agent has asked', () => hold.release);

  const joinFile = JSON.parse(readFileSync(join(farm.folder, 'box.join'), 'utf8'));
  const box = new NodeClient((await findFarm(joinFile)).farm);
  const [{ id: attemptId }] = await farm.sql('SELECT id FROM "Attempt"');
  const { task, agent } = await box.order(attemptId);
  const key = hash('sha256', 'toolchain');
  const ask = async (api) => {
    const calls = {
      order: api.order(attemptId),
      given: api.downloadTask({ attemptId }, 'given', '/dev/null'),
      ahead: api.downloadTask(task, 'given', '/dev/null'),
      whole: api.downloadTask(task, 'whole', '/dev/null'),
      probe: api.probeOrder({ experimentId: id, model: 'm', agent: 'a' }),
      upload: api.downloadUpload(agent.files[0].sha256, join(farm.folder, 'download')),
      weights: api.readWeights({ hash: weights.hash, index: 0, fromByte: 0 }, undefined, async (body) =>
        body.resume(),
      ),
      grading: api.gradingOrder(attemptId, 1),
      evidence: api.downloadEvidence(attemptId, { name: 'diff.patch' }, '/dev/null'),
      packet: api.packetOrder('any'),
      lock: api.findLock(key),
      offer: api.offerLock(key, '@EXPLICIT\n'),
      artifact: api.upload({ log: join(farm.folder, 'evidence') }, false),
    };
    const statuses = await Promise.all(Object.values(calls).map(statusOf));
    return Object.keys(calls).filter((_, index) => statuses[index] !== 403);
  };
  const ofGraders = ['whole', 'grading', 'evidence', 'lock', 'offer', 'artifact'];
  expect(await ask(runner.api)).toEqual([]);
  expect(await ask(grader.api)).toEqual(ofGraders);
  expect((await ask(box)).sort()).toEqual(
    [...ofGraders, 'order', 'given', 'ahead', 'probe', 'upload'].sort(),
  );
  expect(runner.secret).not.toBe(grader.secret);

  hold.release();
  expect((await farm.finish(id)).map(outline)).toEqual(['ACCEPTED: EXITED PASS']);
  expect(await ask(grader.api)).toEqual([]);
  expect(await ask(box)).toEqual(['order', 'given']);
  await farm.succeed('regrade', id);
  expect(await farm.experiment(id, 'revision')).toEqual({ revision: 2 });
});
