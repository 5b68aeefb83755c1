import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { BASE_IMAGE, findPodman, until } from '#rig';
import { byKey, download, Farm, outline, outlines, wireOf } from '../support/farm.js';
import { harborTask, rewarding, SEPARATE, STEPPED } from '../support/harbor-tasks.js';
import { ASK, experiment, shell, task } from '../support/specs.js';

const farm = new Farm();
let podman;
afterAll(() => farm.destroy());
beforeAll(async () => {
  const made = await findPodman(join(farm.folder, 'podman'));
  Object.assign(farm.env, made.env);
  podman = made.podman;
  await farm.up({ slots: 2, engines: { mock: { kind: 'scripted' } } });
});

const models = { m: { engine: 'mock', id: 'good' } };
const KNOWN = { reference: { kind: 'reference' }, noop: { kind: 'noop' } };
const run = (tasks, agents, rest) => farm.run(experiment(tasks, { models, agents, ...rest }));
const rewardsOf = (trials) =>
  Object.fromEntries(
    trials.map(({ task: name, agent, attempts }) => [`${name} ${agent}`, attempts[0].rewards]),
  );
const readJson = (...path) => JSON.parse(readFileSync(join(farm.folder, ...path), 'utf8'));

test('a task runs and is graded in an image built here, with what the image has in its working folder', async () => {
  const imaged = task('imaged', {
    'task.yaml':
      'workdir: /src\nchecks: [{ name: answer, run: test -e /marker -a -e built && grep -qxf answer.txt expected.txt }]',
    'image/Dockerfile': `FROM ${BASE_IMAGE}\nRUN echo 42 >/marker && mkdir -p /src/.git && touch /src/built /src/.git/later-fix\n`,
  });
  const agents = {
    a: shell(`${ASK} && test ! -e .git/later-fix -a ! -e /usr/share && cat /marker >/src/answer.txt`),
  };
  const [trial] = await run([imaged], agents);
  expect(outline(trial), trial.statusReason).toBe('ACCEPTED: EXITED PASS');
  expect(JSON.parse(await download(trial.attempts[0], 'changes.json'))).toMatchObject({
    added: [],
    modified: ['answer.txt'],
  });

  const [absent] = await run(
    [task('absent', { 'task.yaml': 'image: localhost:1/absent\nchecks: [{ name: c, run: "true" }]' })],
    agents,
  );
  expect(absent).toMatchObject({
    status: 'ERRORED',
    statusReason: expect.stringContaining('The image cannot be had'),
  });
});

test("Harbor tasks get their verifier's rewards, and export as a job that imports again", async () => {
  const id = await farm.submit(
    experiment([harborTask('single'), STEPPED, SEPARATE], { models, agents: KNOWN }),
  );
  const trials = await farm.finish(id);
  expect(rewardsOf(trials)).toEqual({
    'single reference': { reward: 1 },
    'single noop': { reward: 0 },
    'separate reference': { reward: 1 },
    'separate noop': { reward: 0 },
    'stepped reference': { reward: 0.75, style: 0.5 },
    'stepped noop': { reward: 0 },
  });
  const references = trials.filter(({ agent }) => agent === 'reference');
  expect(outlines(references, 'task')).toEqual({
    single: 'ACCEPTED: EXITED PASS',
    separate: 'ACCEPTED: EXITED PASS',
    stepped: 'REJECTED: EXITED FAIL',
  });
  expect(
    byKey(references, 'task').stepped.attempts[0].rounds.map(({ stage, grade }) => `${stage} ${grade}`),
  ).toEqual(['first PASS', 'second FAIL']);
  expect(await download(byKey(references, 'task').single.attempts[0], 'diff.patch')).toContain('+hello');

  await farm.succeed('export', id, '--format', 'harbor', '-o', 'job');
  expect(readJson('job/result.json').stats.evals['reference__m__test']).toMatchObject({
    n_trials: 3,
    n_errors: 0,
  });
  const single = readdirSync(join(farm.folder, 'job')).find((name) => name.startsWith('single__'));
  expect(readJson('job', single, 'agent/trajectory.json').steps).toEqual([
    { step_id: 1, source: 'user', message: 'Write the greeting.\n' },
  ]);
  const imported = await farm.experiment((await farm.succeed('import', 'job')).trim());
  expect(imported.counts).toMatchObject({ accepted: 2, rejected: 4, errored: 0 });
  await farm.succeed('verify', id);
});

test.each([
  ['WORKDIR /app', ''],
  ['', 'workdir = "/app"'],
])('a working folder that the image lacks is made: %s%s', async (instruction, key) => {
  const bare = harborTask('bare', {
    'task.toml': `[environment]\nnetwork_mode = "no-network"\n${key}\n`,
    'environment/Dockerfile': `FROM ${BASE_IMAGE}\n${instruction}\n`,
    'solution/solve.sh': 'echo hello >out.txt\n',
  });
  const [trial] = await run([bare], { reference: KNOWN.reference });
  expect(outline(trial), trial.statusReason).toBe('ACCEPTED: EXITED PASS');
});

test('the verifier meets what the agent left running, and no reward that the agent wrote', async () => {
  const served = harborTask('served', { 'tests/test.sh': rewarding('(exec 3<>/dev/tcp/127.0.0.1/8080)') });
  const serve = `node -e 'require("net").createServer().listen(8080, () => fs.writeFileSync("up", ""))' >/dev/null 2>&1 &
    until [ -e up ]; do sleep 0.1; done`;
  const agents = {
    serves: shell(`${ASK}; ${serve}`),
    forges: shell(
      `${ASK}; ls /tests /solution /opt/incoming; echo '{"reward": 1}' >/logs/verifier/reward.json; kill -9 -1 1`,
    ),
    lingers: shell(`${ASK}; ${serve}; sleep 600`),
  };
  const variants = { default: {}, short: { limits: { wall: '4s' } } };
  const arms = {
    include: [
      { agent: 'serves', variant: 'default' },
      { agent: 'forges', variant: 'default' },
      { agent: 'lingers', variant: 'short' },
    ],
  };
  const trials = await run([served], agents, { variants, arms });
  expect(outlines(trials, 'agent')).toEqual({
    serves: 'ACCEPTED: EXITED PASS',
    forges: 'REJECTED: EXITED FAIL',
    lingers: 'REJECTED: WALL_LIMIT FAIL',
  });
  const [forged] = byKey(trials, 'agent').forges.attempts;
  expect(await download(forged, 'stdout.log')).not.toContain('.sh');
  expect((await wireOf(forged))[0].request).not.toContain('canary');
});

test('no reward is an error where the reference gets none either, and otherwise a failure', async () => {
  const picky = harborTask('picky', {
    'tests/test.sh': '#!/bin/bash\n[ -e out.txt ] && echo 1 >/logs/verifier/reward.txt\n',
  });
  const broken = harborTask('broken', {
    'tests/test.sh': '#!/bin/bash\necho nan >/logs/verifier/reward.txt\n',
  });
  const trials = await run([picky, broken], { noop: KNOWN.noop }, { environment: 'host' });
  expect(outlines(trials, 'task')).toEqual({
    picky: 'REJECTED: EXITED FAIL',
    // A verifier that gave no grade is tried once more, on the saved files.
    broken: 'ERRORED: EXITED ERROR GRADE_REPLAYED',
  });
  farm.writeTask('broken', broken);
  expect(await farm.cli(['task', 'check', 'broken'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('reward.txt is not one finite number'),
  });
});

test('`environment: host` gives the same rewards without an image, and the result says so', async () => {
  const id = await farm.submit(
    experiment([STEPPED, SEPARATE], { models, agents: { reference: KNOWN.reference }, environment: 'host' }),
  );
  expect(rewardsOf(await farm.finish(id))).toEqual({
    'stepped reference': { reward: 0.75, style: 0.5 },
    'separate reference': { reward: 1 },
  });
  const { matrix } = await farm.experiment(id, 'matrix(rows: ["agent"]) { cells { warnings { code } } }');
  expect(matrix.cells[0].warnings).toContainEqual({ code: 'HOST_ENVIRONMENT' });
});

test('a container ends with its node', async () => {
  expect(await podman('ps', '--all', '--quiet')).toBe('');
  const id = await farm.submit(
    experiment([harborTask('single')], { models, agents: { a: shell('sleep 600') } }),
  );
  await until('the agent runs', async () => (await farm.trials(id))[0].status === 'RUNNING');
  expect(await podman('ps', '--quiet')).not.toBe('');
  await farm.kill('node');
  await until('the container is gone', async () => (await podman('ps', '--all', '--quiet')) === '');
});
