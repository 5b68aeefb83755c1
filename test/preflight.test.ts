import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import getPort from 'get-port';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { condaEnvironment } from '#libs/host/programs';
import { cacheFolder, exec } from '#libs/host/system';
import { dialectAt, messageOf, writeReply } from '#libs/analysis/wire';
import { quietly, until } from '#rig';
import { byKey, download, outline, outlines, wireOf } from './support/farm.js';
import { LLAMA_CPP, OLD_OPENCODE, OLLAMA } from './support/programs.js';
import { answer, startMockEngine } from './support/mock-engine.js';
import { SharedFarm } from './support/shared-farm.js';
import { ASK, experiment, shell, SOLVE, task } from './support/specs.js';
import { writeTinyGguf } from './support/tiny-gguf.js';

const farm = new SharedFarm();
const mock = await startMockEngine();
const ollamaUrl = `http://127.0.0.1:${await getPort()}`;
let ollama;

beforeAll(async () => {
  const bin = async (spec, name) => join(await condaEnvironment(spec, cacheFolder(), quietly), 'bin', name);
  const program = await bin(OLLAMA, 'ollama');
  const env = { HOME: farm.folder, OLLAMA_HOST: ollamaUrl, OLLAMA_NO_CLOUD: '1' };
  ollama = spawn(program, ['serve'], { env, stdio: 'ignore' });
  writeTinyGguf(join(farm.folder, 'tiny.gguf'));
  farm.write({ Modelfile: 'FROM tiny.gguf\nPARAMETER num_thread 1\n' });
  await farm.up({
    engines: {
      mock: { kind: 'openai', url: mock.url },
      plain: { kind: 'openai', url: `${ollamaUrl}/v1` },
      llama: { kind: 'llama.cpp', program: await bin(LLAMA_CPP, 'llama-server'), args: ['-t', 1] },
    },
  });
  await until('Ollama answers', () => fetch(ollamaUrl));
  await exec(program, ['create', 'tiny'], { env, cwd: farm.folder });
});
afterAll(async () => {
  ollama.kill();
  await Promise.all([once(ollama, 'exit'), farm.destroy().finally(mock.close)]);
});

const checked = (tasks, rest) => experiment(tasks, { preflight: {}, minContext: undefined, ...rest });
const preflightOf = async (id) =>
  (await farm.experiment(id, 'preflight { kind subject stopped details problems { fatal message } }'))
    .preflight;

/** An agent that sends these requests, each as a path and a body. */
function sending(...requests) {
  const script = `for (const [path, body] of ${JSON.stringify(requests)})
    await (await fetch(new URL(path, process.env.OPENAI_BASE_URL), { method: 'POST', body: JSON.stringify({ model: process.env.TRIALFARM_MODEL, ...body }) })).text();`;
  return { kind: 'command', command: ['sh', '-c', `node --input-type=module -e "$0"; ${SOLVE}`, script] };
}

test('real Ollama at its default 4,096 tokens is stopped in preflight, and overridden gives INVALID trials', async () => {
  const said = (...sizes) => [
    '/v1/chat/completions',
    {
      messages: sizes.map((size, index) => ({
        role: index % 2 ? 'assistant' : 'user',
        content: 'mend it '.repeat(size / 8),
      })),
    },
  ];
  const agents = {
    short: sending(said(2000), said(2000, 8, 1000)),
    longMessage: sending(said(9000)),
    longHistory: sending(said(3000), said(3000, 8, 3000, 8, 3000)),
  };
  const spec = checked(['t'], {
    models: { m: { engine: 'plain', id: 'tiny', offload: 'none', context: 32768, maxOutput: 2 } },
    agents,
  });

  farm.write({ 'stopped.yaml': JSON.stringify({ ...spec, preflight: { agents: 'skip' } }) });
  const { code, stdout } = await farm.cli(['run', 'stopped.yaml']);
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/FAILED[^]*serves a context of 4096 tokens, not the declared 32768/),
  ]);
  expect((await farm.trials(/Experiment (\S+):/.exec(stdout)[1])).map(outline)).toEqual(
    Array(3).fill('ERRORED: '),
  );

  const id = await farm.submit({ ...spec, preflight: { agents: 'skip', context: 'warn' } });
  expect(outlines(await farm.finish(id), 'agent')).toEqual({
    short: 'ACCEPTED: EXITED PASS CACHE_CARRIED_OVER OUTPUT_CUT',
    longMessage: 'INVALID: EXITED PASS CACHE_CARRIED_OVER OUTPUT_CUT PROMPT_TRUNCATED',
    longHistory: 'INVALID: EXITED PASS CACHE_CARRIED_OVER OUTPUT_CUT PROMPT_TRUNCATED',
  });
  const { matrix } = await farm.experiment(id, 'matrix(rows: []) { cells { warnings { code } } }');
  expect(matrix.cells[0].warnings).toContainEqual({ code: 'PREFLIGHT_OVERRIDDEN' });
});

test.each([
  ['llama', 'tiny.gguf', []],
  [
    'plain',
    'tiny',
    [
      ['/api/chat', { messages: [{ role: 'user', content: 'Hi' }] }],
      ['/api/generate', { prompt: 'Hi' }],
    ],
  ],
])('the real engine "%s" is understood in every dialect, streamed or not', async (engine, id, own) => {
  const messages = [{ role: 'user', content: 'Hi' }];
  const shared = [
    ['/v1/chat/completions', { messages, stream_options: { include_usage: true } }],
    ['/v1/responses', { input: 'Hi' }],
    ['/v1/messages', { messages }],
  ];
  const requests = [...shared, ...own].flatMap(([path, body]) =>
    [true, false].map((stream) => [path, { ...body, stream }]),
  );
  const [trial] = await farm.run(
    experiment(['t'], {
      models: { m: { engine, id, context: 4096, maxOutput: 3 } },
      agents: { a: sending(...requests) },
    }),
  );
  // The node can clear only the cache of an engine that it started.
  expect(outline(trial)).toBe(
    `ACCEPTED: EXITED PASS ${engine === 'plain' ? 'CACHE_CARRIED_OVER ' : ''}OUTPUT_CUT`,
  );
  const wire = await wireOf(trial.attempts[0]);
  expect(
    wire.map(({ path, whole, error, usage, finishReason, firstTokenMs }) => [
      path,
      whole,
      error,
      usage?.completionTokens,
      finishReason,
      firstTokenMs !== null,
    ]),
  ).toEqual(
    // Over Responses, both engines call a cut reply complete.
    requests.map(([path, { stream }]) => [
      path,
      true,
      null,
      3,
      path === '/v1/responses' ? 'stop' : 'length',
      stream,
    ]),
  );
  expect(trial.attempts[0].findings.at(-1).message).toContain(
    `${requests.length} of ${requests.length} replies`,
  );
});

test('real opencode 1.18.4 overrides the sampler of a qwen model, and a long run that compacts stays valid', async () => {
  const steps = [
    'seq 100000 104500',
    'seq 300000 304500',
    'seq 200000 204500',
    'ls /tmp',
    'ls /tmp',
    'ls /tmp',
    SOLVE,
  ];
  mock.requests = [];
  mock.handle = ({ path, body }, response) => {
    // Preflight sends the agent's first request too, for a short reply.
    const command = body.tools && body.max_tokens > 16 && steps.shift();
    const calls = command
      ? [{ id: `c${steps.length}`, name: 'bash', arguments: JSON.stringify({ command, description: 'x' }) }]
      : [];
    const reply = writeReply(
      dialectAt(path),
      body,
      messageOf('assistant', { calls, reasoning: 'One step more.', text: command ? '' : 'That is all.' }),
    );
    const counted = reply.body
      .replace('"prompt_tokens":1', `"prompt_tokens":${Math.round(JSON.stringify(body).length / 4)}`)
      .replace(',"total_tokens":2', '');
    response.writeHead(200, { 'content-type': reply.contentType }).end(counted);
  };
  const qwen = {
    engine: 'mock',
    id: 'qwen3-coder',
    context: 32768,
    maxOutput: 16384,
    sampler: { top_p: 0.8 },
  };
  const id = await farm.submit(
    checked(['t'], { models: { qwen }, agents: { opencode: { kind: 'opencode', version: OLD_OPENCODE } } }),
  );
  const [trial] = await farm.finish(id);
  expect(outline(trial)).toBe('ACCEPTED: EXITED PASS COMPACTED SAMPLER_OVERRIDDEN');
  expect([...new Set(mock.requests.map(({ body }) => body.top_p))]).toEqual([0.8]);
  expect(JSON.parse(await download(trial.attempts[0], 'commands.json'))).toHaveLength(7);
  expect(byKey(await preflightOf(id), 'kind').AGENT).toMatchObject({
    stopped: false,
    details: {
      sampler: { top_p: 1 },
      outputLimit: 16384,
      roomTokens: 16384,
      replaysReasoning: true,
      tools: expect.arrayContaining([expect.stringMatching(/^bash\(command/)]),
    },
  });
});

test('a context below minContext, or one that leaves opencode no room, stops that arm alone', async () => {
  mock.handle = (_, response) => answer(response);
  const models = {
    small: { engine: 'mock', id: 'm', context: 8192 },
    full: { engine: 'mock', id: 'm', context: 32768, maxOutput: 32768 },
  };
  const id = await farm.submit(
    checked(['t'], {
      models,
      agents: { opencode: { kind: 'opencode' }, plain: shell(`${ASK} && ${SOLVE}`) },
    }),
  );
  const trials = await farm.finish(id);
  expect(
    Object.fromEntries(
      trials.map(({ model, agent, status, statusReason }) => [`${model}/${agent}`, statusReason ?? status]),
    ),
  ).toEqual({
    'small/opencode': expect.stringContaining('below minContext, 16384'),
    'small/plain': expect.stringContaining('below minContext, 16384'),
    'full/opencode': expect.stringContaining('compacts at 768 tokens'),
    'full/plain': 'ACCEPTED',
  });
  expect(await farm.experiment(id)).toMatchObject({
    state: 'COMPLETED',
    stateReason: expect.stringContaining('Preflight stopped full/opencode'),
  });
});

test('an unsound task is stopped before any request, and a sound one is checked once', async () => {
  mock.requests = [];
  const broken = task('broken', { 'task.yaml': 'checks: [{ name: c, run: no-such-runner }]' });
  const spec = checked(['sound', broken], { preflight: { agents: 'skip' } });
  const trials = byKey(await farm.run(spec), 'task');
  expect([outline(trials.sound), outline(trials.broken), mock.asked('broken')]).toEqual([
    'ACCEPTED: EXITED PASS',
    'ERRORED: ',
    [],
  ]);
  expect(trials.broken.statusReason).toContain('no-such-runner');

  const id = await farm.submit(spec);
  await farm.finish(id);
  const { history } = await (await farm.askTemporalUi(`workflows/${id}/history`)).json();
  expect(
    history.events.filter(
      (event) => event.activityTaskScheduledEventAttributes?.activityType.name === 'recordTaskCheck',
    ),
  ).toHaveLength(1);
});

test('`task new` writes a sound task, and `task check` exits 1 for an unsound one', async () => {
  await farm.succeed('task', 'new', 'tasks/fresh');
  expect((await farm.cli(['task', 'new', 'tasks/fresh'])).code).toBe(2);
  farm.writeTask('tasks/solved', task('solved', { 'repo/answer.txt': '42\n' }));
  const { code, stdout, stderr } = await farm.cli(['task', 'check', 'tasks']);
  expect(code).toBe(1);
  expect(stdout).toMatch(/^fresh: sound\n( {2}.*\n)*.*mutant "no-high-bound"/m);
  expect(stdout).toMatch(/^solved: unsound\n {2}FAILED {2}the untouched/m);
  expect(stderr).toMatch(/Checked 0 of 2[^]*1 of 2 tasks are sound. These are not: solved/);
});
