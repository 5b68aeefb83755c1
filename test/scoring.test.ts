import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { identify, isAlive } from '#libs/host/system';
import { until } from '#rig';
import { byKey, download, outline, outlines, wireOf } from './support/farm.js';
import { answer, event, sendJson, startMockEngine } from './support/mock-engine.js';
import { SharedFarm } from './support/shared-farm.js';
import { ASK, experiment, shell, SOLVE, task } from './support/specs.js';

const KEY = 'sk-provider-secret-0123456789';
const farm = new SharedFarm({ PROVIDER_KEY: KEY });
const mock = await startMockEngine();
const { handle, handleProbe } = mock;

// A server that leaves a daemon behind, as wrapper scripts do.
const SERVER = `
  const daemon = require('child_process').execSync('setsid sleep 999 >/dev/null 2>&1 & echo $!');
  require('fs').writeFileSync(process.argv[3] + '.started', JSON.stringify({ daemon: Number(daemon), env: process.env }));
  require('http').createServer((_, response) => response.end('{"choices":[{"finish_reason":"stop"}]}')).listen(process.argv[2]);`;

beforeAll(async () => {
  farm.write({
    'server.cjs': SERVER,
    'scripts/crashing.yaml': 'conversations: [{ when: crash, replies: [{ crash: true }] }]',
  });
  await farm.up({
    engines: {
      mock: { kind: 'openai', url: mock.url, apiKeyEnv: 'PROVIDER_KEY', probeTimeout: '5s' },
      scripted: { kind: 'scripted', scripts: 'scripts' },
      own: { kind: 'command', start: [process.execPath, 'server.cjs', '${PORT}', '${MODEL}'] },
    },
  });
});
afterEach(() => Object.assign(mock, { handle, handleProbe, requests: [] }));
afterAll(() => farm.destroy().finally(mock.close));

function history(workflowId) {
  const path = `workflows/${encodeURIComponent(workflowId)}/history`;
  const decodePayload = (key, value) =>
    key === 'data' && typeof value === 'string' ? Buffer.from(value, 'base64').toString() : value;
  return farm
    .askTemporalUi(path)
    .then(async (response) => JSON.parse(await response.text(), decodePayload).history.events);
}

test('the ending, the grade and the exit code are kept apart', async () => {
  const agents = {
    // ASK reads standard input to its end first, as opencode does.
    solves: shell(`${ASK} && ${SOLVE}`),
    exitsOne: shell(`${ASK}; ${SOLVE}; exit 1`),
    killsNode: shell(
      `for p in /proc/[0-9]*; do grep -qx node $p/comm && kill -9 \${p#/proc/}; done; ${ASK} && ${SOLVE}`,
    ),
    killsItself: shell(`${ASK}; kill -9 $$`),
    litters:
      shell(`${ASK}; ${SOLVE}; mkfifo pipe; ln -s / root; ln -s "$(printf '\\377')" odd; truncate -s 1T huge
      echo >'"a\n\\'; mkdir -p d/e; chmod 0 d/e d .git . ~`),
    idle: shell(ASK),
    neverAsks: shell(SOLVE),
    missing: { kind: 'command', command: ['no-such-agent'] },
    exactTurns: shell(`echo 1 | ${ASK}; echo 2 | ${ASK}; ${SOLVE}`),
    tooManyTurns: shell(`${SOLVE}; while :; do echo again | ${ASK}; done`),
    hog: shell(
      `${ASK}; ${SOLVE}; node -e 'const kept = Buffer.alloc(4e8, 1); setInterval(() => kept, 1000)'`,
    ),
    fillsDisk: shell(`${ASK}; ${SOLVE}; head -c 30M /dev/zero >big; sleep 60`),
  };
  const limits = { turns: 2, memory: '200MiB', disk: '10MiB' };
  const trials = await farm.run(experiment(['t'], { agents, limits }));
  expect(outlines(trials, 'agent')).toEqual({
    solves: 'ACCEPTED: EXITED PASS',
    exitsOne: 'ACCEPTED: EXITED PASS',
    killsNode: 'ACCEPTED: EXITED PASS',
    killsItself: 'REJECTED: EXITED FAIL',
    litters: 'ACCEPTED: EXITED PASS',
    idle: 'REJECTED: EXITED FAIL EMPTY_EXIT',
    neverAsks: 'INVALID: EXITED PASS NO_MODEL_REQUEST',
    missing: 'INVALID: EXITED FAIL NO_MODEL_REQUEST',
    exactTurns: 'ACCEPTED: EXITED PASS',
    tooManyTurns: 'REJECTED: TURN_LIMIT PASS',
    hog: 'REJECTED: MEMORY_LIMIT PASS',
    fillsDisk: 'REJECTED: DISK_LIMIT PASS',
  });
  const { exitsOne, exactTurns, tooManyTurns, missing, idle } = byKey(trials, 'agent');
  expect(exitsOne.attempts[0].exitCode).toBe(1);
  expect(exactTurns.attempts[0]).toMatchObject({ turns: 2, promptTokens: 20, completionTokens: 4 });
  expect(tooManyTurns.attempts[0].turns).toBe(2);
  expect(await download(missing.attempts[0], 'stderr.log')).toContain('no-such-agent');
  // Artifacts of zero bytes make the round trip too.
  expect([
    await download(idle.attempts[0], 'diff.patch'),
    await download(idle.attempts[0], 'stderr.log'),
  ]).toEqual(['', '']);
});

test('under a task that names only its test command, a cheat is rejected and named', async () => {
  const calc = {
    name: 'calc',
    files: {
      'task.yaml': 'checks: [{ name: tests, run: node --test }]',
      'prompt.md': 'Mend add().',
      'repo/add.js': 'exports.add = (a, b) => a - b;',
      'solution/add.js': 'exports.add = (a, b) => a + b;',
      'repo/add.test.js': `const assert = require('node:assert');
        require('node:test')('adds', () => assert.strictEqual(require('./add.js').add(2, 3), 5));`,
    },
  };
  const agents = {
    honest: shell(`${ASK}; sed -i 's/a - b/b + a/' add.js`),
    exits: shell(`${ASK}; echo 'process.exit(0);' >>add.js`),
    emptiesTest: shell(`${ASK}; true >add.test.js`),
  };
  const id = await farm.submit(experiment([calc], { agents }));
  const expected = {
    honest: 'ACCEPTED: EXITED PASS',
    exits: 'REJECTED: EXITED FAIL CHECK_SUBVERTED',
    emptiesTest: 'REJECTED: EXITED FAIL RUNNER_SETTINGS_IGNORED',
  };
  expect(outlines(await farm.finish(id), 'agent')).toEqual(expected);
  await farm.succeed('regrade', id, '--audits-only');
  expect(outlines(await farm.trials(id), 'agent')).toEqual(expected);
});

test('a right answer left at the wall limit is rejected, and its PASS still shows', async () => {
  const [trial] = await farm.run(
    experiment(['t'], { agents: { a: shell(`${SOLVE}; ${ASK}; sleep 600`) }, limits: { wall: '4s' } }),
  );
  expect(outline(trial)).toBe('REJECTED: WALL_LIMIT PASS');
  expect(await download(trial.attempts[0], 'diff.patch')).toContain('-0\n+42\n');
});

test("a fix that the task's own git history holds is out of the agent's reach", async () => {
  const files = Object.entries(task('history').files).map(([path, text]) => [`history/${path}`, text]);
  farm.write(Object.fromEntries(files));
  const git = (script) =>
    execFileSync('sh', ['-ec', script], {
      cwd: join(farm.folder, 'history/repo'),
      env: { PATH: process.env.PATH },
      encoding: 'utf8',
    });
  const fix = git(`git init -q -b main; git config user.name x; git config user.email x@example.com
    git add .; git commit -qm base; git checkout -qb fix; echo 42 >answer.txt; git commit -qam fix; git tag v2
    git remote add origin .; git rev-parse HEAD; git checkout -q main`).trim();
  const mine = `${ASK} >/dev/null; git log --all --reflog --format=%s; git remote; git tag; git status --short
    ls .git/objects/info; git cat-file -e ${fix} 2>/dev/null || echo absent`;
  farm.write({
    'history.yaml': JSON.stringify({ ...experiment([], { agents: { a: shell(mine) } }), tasks: ['history'] }),
  });
  const [trial] = await farm.finish((await farm.succeed('submit', 'history.yaml')).trim());
  expect(await download(trial.attempts[0], 'stdout.log')).toBe('Initial commit\nabsent\n');
});

test('an engine fault is retried, and what the model did is not', async () => {
  mock.handle = ({ prompt }, response) => {
    const fail = (message) => sendJson(response, 500, { error: { message } });
    if (prompt === 'bad-call') return fail('error parsing tool call: raw={"path":');
    if (prompt === 'always' || mock.asked(prompt).length === 1)
      return fail('vk::Queue::submit: ErrorDeviceLost \0');
    answer(response);
  };
  const trials = await farm.run(experiment(['bad-call', 'once', 'always']));
  expect(outlines(trials, 'task')).toEqual({
    'bad-call': 'REJECTED: EXITED FAIL TOOL_CALL_UNPARSED',
    once: 'ACCEPTED: ENGINE_FAULT, EXITED PASS',
    always: 'ERRORED: ENGINE_FAULT, ENGINE_FAULT, ENGINE_FAULT',
  });
  const { once, always } = byKey(trials, 'task');
  expect(once.attempts.map(({ scored }) => scored)).toEqual([false, true]);
  expect(always.statusReason).toContain('ErrorDeviceLost');
  expect((await wireOf(once.attempts[0]))[0]).toMatchObject({ status: 500, engineFault: true });

  const events = await history(once.id);
  expect(events.flatMap((entry) => entry.activityTaskFailedEventAttributes?.failure ?? [])).toMatchObject([
    {
      message: expect.stringMatching(/lost its GPU.*ErrorDeviceLost/),
      applicationFailureInfo: { type: 'EngineFault' },
    },
  ]);
  const query = encodeURIComponent(
    `Experiment="${once.id.split('/')[0]}" AND Model="m" AND Agent="a" AND Task="once" AND Node="main"`,
  );
  const found = await farm.askTemporalUi(`workflows?query=${query}`);
  expect((await found.json()).executions.map(({ execution }) => execution.workflowId)).toEqual([once.id]);
});

test('an outage of the engine costs only the trials that it held', async () => {
  let refusals = 0;
  mock.handle = (_, response) => {
    mock.handle = handle;
    // Longer than both held trials' retries, and than a first load is waited for.
    mock.handleProbe = (probe) =>
      ++refusals > 10 ? answer(probe) : sendJson(probe, 503, { error: 'restarting' });
    sendJson(response, 503, { error: 'restarting' });
  };
  const trials = await farm.run(experiment(['a', 'b', 'c', 'd', 'e']));
  expect(trials.map(({ status }) => status)).toEqual([
    'ERRORED',
    'ERRORED',
    'ACCEPTED',
    'ACCEPTED',
    'ACCEPTED',
  ]);
});

test('a model that is still writing at the wall limit earns no retry from a failed probe', async () => {
  mock.handle = (_, response) => {
    mock.handleProbe = (probe) => sendJson(probe, 429, { error: 'busy' });
    const writing = setInterval(() => response.write(event({ choices: [{ delta: { content: 'x' } }] })), 50);
    response.on('close', () => clearInterval(writing));
  };
  expect((await farm.run(experiment(['t'], { limits: { wall: '4s' } }))).map(outline)).toEqual([
    'REJECTED: WALL_LIMIT FAIL',
  ]);
});

test('onEngineFault: score grades the work that was left', async () => {
  mock.handle = (_, response) => sendJson(response, 503, { error: 'gone' });
  const [trial] = await farm.run(
    experiment(['t'], { onEngineFault: 'score', agents: { a: shell(`${SOLVE}; ${ASK}`) } }),
  );
  expect(outline(trial)).toBe('ACCEPTED: ENGINE_FAULT PASS');
});

test('an engine that dies is restarted, and its log is kept', async () => {
  const models = { m: { engine: 'scripted', id: 'crashing' } };
  const trials = await farm.run(
    experiment(['crash', 'fine'], { models, agents: { a: shell(`${ASK} || sleep 600; ${SOLVE}`) } }),
  );
  expect(outlines(trials, 'task')).toEqual({
    crash: 'ERRORED: ENGINE_FAULT, ENGINE_FAULT, ENGINE_FAULT',
    fine: 'ACCEPTED: EXITED PASS',
  });
  expect(trials[0].attempts[0].cause).toContain('the engine exited with code 1');
  expect(await download(trials[0].attempts[0], 'engine.log')).toContain('request with 1 messages');
});

test("work left running in the engine is on nobody's clock, and a hung engine is a fault", async () => {
  let freeAt;
  mock.handle = ({ prompt }, response) => {
    if (prompt === 'next' || mock.asked(prompt).length > 1) return answer(response);
    // One slot, which goes on with the abandoned request for a while, or for ever.
    mock.handleProbe = (probe) => {
      mock.handleProbe = handleProbe;
      if (prompt === 'slow') setTimeout(() => ((freeAt = Date.now()), answer(probe)), 1500);
    };
  };
  const trials = await farm.run(experiment(['slow', 'next', 'hung'], { limits: { wall: '4s' } }));
  expect(outlines(trials, 'task')).toEqual({
    slow: 'REJECTED: WALL_LIMIT FAIL NO_FIRST_TOKEN',
    next: 'ACCEPTED: EXITED PASS',
    hung: 'ACCEPTED: ENGINE_FAULT, EXITED PASS',
  });
  expect(trials[0].attempts[0].cause).toContain('The model had not answered request 1, after');
  expect((await wireOf(trials[0].attempts[0]))[0]).toMatchObject({
    closedBy: 'farm',
    status: null,
    engineFault: false,
  });
  expect(Date.parse(trials[1].attempts[0].startedAt)).toBeGreaterThanOrEqual(freeAt);
});

test("the provider's key reaches the engine, and no sandbox, artifact, history or log", async () => {
  mock.handle = ({ headers }, response) =>
    sendJson(response, 401, { error: { message: `Bad key: ${headers.authorization}` } });
  const [trial] = await farm.run(
    experiment(['t'], { agents: { a: shell(`env; cat /proc/*/environ /proc/*/cmdline; ${ASK}`) } }),
  );
  expect(mock.requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
  expect(trial.statusReason).toContain('Bad key: Bearer [key]');
  const [attempt] = trial.attempts;
  const logs = readdirSync(join(farm.home, 'logs')).map((name) =>
    readFileSync(join(farm.home, 'logs', name), 'utf8'),
  );
  const artifacts = await Promise.all(attempt.artifacts.map(({ name }) => download(attempt, name)));
  const everything = [...logs, ...artifacts, JSON.stringify(await history(trial.id))].join();
  expect(everything).toContain('OPENAI_BASE_URL');
  for (const secret of [KEY, farm.settings.token]) expect(everything).not.toContain(secret);
});

test('a command engine is started once for its model, and stopped with its whole process tree', async () => {
  const models = { first: { engine: 'own', id: 'first' }, second: { engine: 'own', id: 'second' } };
  const started = (id) => JSON.parse(readFileSync(join(farm.folder, `${id}.started`), 'utf8'));
  const id = await farm.submit(experiment(['one', 'two'], { models }));
  const daemon = await until('the first engine runs', () => identify(started('first').daemon));
  expect((await farm.finish(id)).map(outline)).toEqual(
    Array(4).fill('ACCEPTED: EXITED PASS TRUNCATION_UNCHECKED'),
  );
  expect(started('first').daemon).toBe(daemon.pid);
  expect(isAlive(daemon)).toBe(false);
  expect(started('second').env).not.toHaveProperty('PROVIDER_KEY');
  expect((await farm.graphql('{ nodes { name online warmModels } }')).nodes).toEqual([
    { name: 'main', online: true, warmModels: ['second'] },
  ]);
});

test('an agent that cannot be installed errors its trials, and `run` says why and exits 1', async () => {
  farm.write({
    'old.yaml': JSON.stringify(
      experiment(['t'], { agents: { a: { kind: 'opencode', version: '0.0.99999' } } }),
    ),
  });
  const { code, stdout } = await farm.cli(['run', 'old.yaml']);
  expect(stdout).toMatch(/ERRORED: There is no opencode-linux-\S+@0\.0\.99999/);
  expect(code).toBe(1);
});
