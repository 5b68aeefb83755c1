import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { exec } from '#libs/host/system';
import { BASE_IMAGE, findPodman, NodeProcess, until } from '#rig';
import { byKey, download, expectWhole, Farm, outline, outlines } from '../support/farm.js';
import { harborTask, rewarding, SEPARATE } from '../support/harbor-tasks.js';
import { ASK, experiment, shell } from '../support/specs.js';

const farm = new Farm();
const NODE = { engines: { mock: { kind: 'scripted' } } };
let node;
let podman;
afterAll(() => farm.destroy());
beforeAll(async () => {
  const made = await findPodman(join(farm.folder, 'podman'));
  Object.assign(farm.env, made.env);
  podman = made.podman;
  await farm.up(undefined, '--no-node');
  node = await new NodeProcess(farm, { name: 'main', ...NODE }).start().online();
});

const models = { m: { engine: 'mock', id: 'good' } };
const submit = (tasks, agents, rest) => farm.submit(experiment(tasks, { models, agents, ...rest }));
const REPLAYED = 'ACCEPTED: EXITED PASS GRADE_REPLAYED';
const GREET = `${ASK}; echo hello >out.txt`;
const SERVE = `node -e 'require("net").createServer().listen(8080, () => fs.writeFileSync("up", ""))' >/dev/null 2>&1 &
  until [ -e up ]; do sleep 0.1; done`;

/** It leaves time to kill the node. */
const slowly = (test) => rewarding(`sleep 8; ${test}`);
const spooled = (name) =>
  readdirSync(join(node.folder, 'spool'))
    .map((id) => join(node.folder, 'spool', id, name))
    .find(existsSync);
const untilStage = (stage) => until(`an attempt is ${stage}`, () => node.spool.includes(stage), 150_000, 5);
const listContainers = () => podman('ps', '--all', '--quiet');

/** A reboot leaves the spool's durable part, with no container and another boot's id. */
async function reboot() {
  await node.kill();
  await podman('rm', '--all', '--force', '--time', '0').catch(() => undefined);
  const file = spooled('state.json');
  const state = JSON.parse(readFileSync(file, 'utf8'));
  writeFileSync(file, JSON.stringify({ ...state, bootId: 'earlier', checksum: undefined }));
  await exec('rm', ['-rf', spooled('box')]);
}

async function regrade(id, { name, files }, changes) {
  farm.writeTask(`${id}/${name}`, { files: { ...files, ...changes } });
  return farm.cli(['regrade', id, '--task', `${id}/${name}`]);
}

const INTRICATE = harborTask('intricate', {
  'environment/Dockerfile': `FROM ${BASE_IMAGE}
    RUN mkdir -p /srv/gone/deep /srv/remade /srv/becomes-file /srv/moved /srv/handed-over /data && cd /srv && \\
      touch gone/deep/a remade/old becomes-file/a becomes-folder moved/a kept mode owner /data/old /data/kept && \\
      printf '#!/bin/sh\\necho $RANDOM$RANDOM >>/srv/drawn; touch /srv/scrap; exec "$@"' >/start && chmod +x /start
    VOLUME /data
    WORKDIR /app
    ENTRYPOINT ["/bin/bash", "/start"]`,
  'tests/test.sh': slowly('[ "$(bash /tests/list.sh)" = "$(cat /app/listed)" ] && [ -e /app/out.txt ]'),
});
// The agent lists what it left, and the verifier passes only if it finds just that.
const LIST = `find /srv /data /dev/shm /etc/hosts /root ! -type d -printf '%p %y %m %U:%G %n %s %l %Ts\\n' -o -printf '%p %m %U:%G %Ts\\n' |
  node -p 'fs.readFileSync(0, "utf8").split("\\n").sort().join("\\n")'; cat /srv/drawn /etc/hosts; find /srv/later -newer /srv/sooner`;
INTRICATE.files['tests/list.sh'] = LIST;
const REARRANGE = `${GREET}; cd /srv; rm -r gone remade becomes-file becomes-folder scrap /data/old; mv moved elsewhere
  mkdir remade becomes-folder empty; touch remade/new becomes-file 'a name with spaces ü' .wh.kept /root/.profile
  echo data >/data/new; echo shared >/dev/shm/new; echo 127.0.0.1 service >>/etc/hosts
  chmod 4750 mode; chown 1234:5678 owner empty handed-over; chmod 1500 empty; touch -d @1000.2 sooner; touch -d @1000.7 later
  node -e 'fs.linkSync("/srv/kept", "/srv/hard"); fs.symlinkSync("/etc/passwd", "/srv/soft"); fs.symlinkSync("nowhere", "/srv/dangling")'
  (${LIST}) >/app/listed`;

test('a node that is killed while the verifier runs loses nothing that the agent did to the files', async () => {
  const id = await submit([INTRICATE], { a: shell(REARRANGE) });
  await untilStage('verifying');
  await node.kill();
  await until('the container is gone', async () => (await listContainers()) === '');
  node.start();
  const [trial] = await farm.finish(id);
  expect(outline(trial), trial.statusReason ?? trial.attempts[0].cause).toBe(REPLAYED);
  await farm.succeed('checkout', trial.id, '-o', 'left');
  const listed = readFileSync(join(farm.folder, 'left/listed'), 'utf8');
  for (const line of ['/srv/mode f 4750', '/srv/owner f 644 1234:5678', '/srv/hard f 644 0:0 2', 'service'])
    expect(listed).toContain(line);
  await expectWhole([trial]);
});

test.each([
  ['image', 'ended', 'killed', () => node.kill()],
  ['image', 'verifying', 'stopped', () => node.kill('SIGTERM')],
  ['image', 'verifying', 'rebooted', reboot],
  ['host', 'ended', 'killed', () => node.kill()],
  ['host', 'verifying', 'rebooted', reboot],
])('on the %s, an attempt that is %s survives a node that is %s', async (environment, stage, _, strike) => {
  const task = harborTask('slow', { 'tests/test.sh': slowly('grep -qx hello out.txt && [ ! -e seed.txt ]') });
  const id = await submit([task], { a: shell(`${GREET}; rm seed.txt`) }, { environment });
  await untilStage(stage);
  await strike();
  if (stage === 'ended') expect(spooled('evidence/container.json')).toBeUndefined();
  node.start();
  const [trial] = await farm.finish(id);
  expect(outline(trial), trial.statusReason ?? trial.attempts[0].cause).toBe(REPLAYED);
  expect(await download(trial.attempts[0], 'diff.patch')).toContain('+hello');
  expect(await listContainers()).toBe('');
});

test.each([
  ['left a server running', 'verifying', SERVE, () => node.kill(), 'processes were left running: '],
  ['was not yet saved at a reboot', 'ended', 'true', reboot, 'The machine went down'],
])('an attempt that %s is run again, and says why', async (_, stage, script, strike, cause) => {
  const task = harborTask('slow', { 'tests/test.sh': slowly('grep -qx hello out.txt') });
  const id = await submit([task], { a: shell(`${GREET}; ${script}`) });
  await untilStage(stage);
  await strike();
  node.start();
  const [trial] = await farm.finish(id);
  expect(outline(trial)).toBe('ACCEPTED: INTERRUPTED, EXITED PASS');
  expect(trial.attempts[0].cause).toContain(cause);
});

test("the next agent runs while an attempt's container is saved and verified", async () => {
  const task = harborTask('slow', { 'tests/test.sh': slowly('true') });
  const id = await submit([task], { a: shell(GREET), b: shell(`${GREET}; sleep 20`) }, { repetitions: 2 });
  await until('both go on', () => ['verifying', 'started'].every((stage) => node.spool.includes(stage)));
  await farm.succeed('cancel', id);
  await farm.finish(id);
});

test('a new verifier grades the saved containers on another node, and no trial whose state was more than files', async () => {
  const task = harborTask('single', {
    'tests/test.sh': rewarding('[ -S socket ] || [ -e up ] || grep -qx hello out.txt'),
  });
  const agents = {
    old: shell(GREET),
    new: shell(`${ASK}; echo howdy >out.txt`),
    both: shell(`${GREET}; echo howdy >>out.txt`),
    serves: shell(`${ASK}; ${SERVE}`),
    huge: shell(`${GREET}; node -e 'fs.writeFileSync("/huge", ""); fs.truncateSync("/huge", 3e9)'`),
    unnoticed: shell(
      `${ASK}; node -e 'require("net").createServer().listen("socket", () => process.kill(process.pid, 9))'; true`,
    ),
  };
  const id = await submit([task], agents);
  const passed = 'ACCEPTED: EXITED PASS';
  const first = {
    ...Object.fromEntries(Object.keys(agents).map((name) => [name, passed])),
    new: 'REJECTED: EXITED FAIL',
  };
  expect(outlines(await farm.finish(id), 'agent')).toEqual(first);

  await node.kill('SIGTERM');
  const { env } = await findPodman(join(farm.folder, 'other-podman'));
  const other = await new NodeProcess(farm, { name: 'other', ...NODE }, { env }).start().online();
  const changes = {
    'tests/test.sh': rewarding('grep -qx howdy out.txt'),
    'solution/solve.sh': 'echo howdy >out.txt',
  };
  expect(await regrade(id, task, changes)).toMatchObject({ code: 0 });
  const trials = await farm.trials(id);
  const errored = 'ERRORED: EXITED ERROR';
  expect(outlines(trials, 'agent')).toEqual({
    old: 'REJECTED: EXITED FAIL GRADE_REPLAYED',
    new: REPLAYED,
    both: REPLAYED,
    serves: errored,
    huge: errored,
    unnoticed: errored,
  });
  const { both, serves, huge, unnoticed } = byKey(trials, 'agent');
  expect(both.attempts[0].findings[0].message).toContain('another build');
  expect(serves.statusReason).toContain('processes were left running');
  expect(huge.statusReason).toContain('over 2048 MiB');
  expect(unnoticed.statusReason).toContain('gives FAIL in the rebuilt one');

  expect(await regrade(id, task, { 'environment/seed.txt': 'other' })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('has another environment'),
  });
  await regrade(id, task, {});
  expect(outlines(await farm.trials(id), 'agent')).toEqual(first);
  await farm.succeed('verify', id);
  await other.kill('SIGTERM');
  await until('it gets no more work', async () => !(await farm.node('other')).online);
  node.start();
}, 600_000);

test("a verifier with an image of its own, and a task's last step, are graded anew", async () => {
  const stepped = harborTask('stepped', {
    'task.toml':
      '[environment]\nnetwork_mode = "no-network"\n[[steps]]\nname = "one"\n[[steps]]\nname = "two"\n',
    'steps/one/instruction.md': 'One.',
    'steps/two/instruction.md': 'Two.',
    'steps/two/workdir/setup.sh': 'echo ready >/note\n',
    'steps/two/tests/test.sh': rewarding('false'),
  });
  const id = await submit([stepped, SEPARATE], { a: shell(GREET) });
  await farm.finish(id);
  await regrade(id, stepped, { 'steps/two/tests/test.sh': rewarding('grep -q ready /note') });
  await regrade(id, SEPARATE, { 'tests/test.sh': rewarding('grep -q ^hel /app/out.txt') });
  expect(outlines(await farm.trials(id), 'task')).toEqual({ stepped: REPLAYED, separate: REPLAYED });
});

test('an attempt with no saved container, as 0.1.0 stored it, keeps its verdict and refuses a new verifier', async () => {
  const task = harborTask('single');
  const id = await submit([task], { a: shell(GREET) });
  const [{ attempts }] = await farm.finish(id);
  await farm.sql(`SET session_replication_role = replica;
    DELETE FROM "Artifact" WHERE "attemptId" = '${attempts[0].id}' AND name LIKE 'container.%'`);
  await farm.succeed('regrade', id);
  expect((await farm.trials(id)).map(outline)).toEqual(['ACCEPTED: EXITED PASS']);
  expect(await regrade(id, task, { 'tests/test.sh': rewarding('false') })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('0.1.0, which saved no containers'),
  });
});
