import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createClient } from '#libs/client/sdk';
import { artifactSettings, readSettings } from '#libs/host/settings';
import { shellWord } from '#libs/host/system';
import { ArtifactStore, transcriptKey } from '#libs/store/artifacts';
import { CLI, until } from '#rig';
import { Transcripts } from '../services/api/src/worker/transcripts.js';
import { byKey } from './support/farm.js';
import { event, startMockEngine } from './support/mock-engine.js';
import { SharedFarm } from './support/shared-farm.js';
import { experiment, shell, SOLVE, task } from './support/specs.js';

const TURNS = 25;
const CHANGE = `${SOLVE}; rm -f old.txt; echo 'echo ran' >run.sh; chmod +x run.sh; ln -s /etc outside`;

/** Gives each call a long result, until the model makes none. */
const TALK = `node -e ${shellWord(`
  const messages = [{ role: "user", content: require("fs").readFileSync(0, "utf8") }];
  const tools = [{ type: "function", function: { name: "bash" } }];
  (async () => {
    for (let step = 1; ; step++) {
      const body = JSON.stringify({ model: "m", stream: true, messages, tools });
      const events = await (await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body })).text();
      const tool_calls = JSON.parse(events.match(/^data: (.*"tool_calls".*)/m)?.[1] ?? "null")?.choices[0].delta.tool_calls;
      if (!tool_calls) return;
      const content = ["Result " + step + " begins", ...Array(30).fill("a".repeat(40)), "middle " + step, ...Array(30).fill("b"), "\\x1b[2Jends"].join("\\n");
      messages.push({ role: "assistant", tool_calls }, { role: "tool", tool_call_id: tool_calls[0].id, content });
    }
  })()`)}`;

const farm = new SharedFarm();
const gate = { open: null };
const mock = await startMockEngine(async ({ prompt, body }, response) => {
  const step = (body.messages.length + 1) / 2;
  const send = (delta) => response.write(event({ choices: [{ delta }] }));
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  send({ reasoning_content: `Thought ${step}.` });
  send({ content: 'First half, ' });
  if (prompt.startsWith('small') && step === 2) await new Promise((resolve) => (gate.open = resolve));
  send({ content: 'second half.' });
  if (step < (prompt.startsWith('small') ? TURNS : 2))
    send({
      tool_calls: [
        { index: 0, id: `c${step}`, function: { name: 'bash', arguments: `{"command":"step ${step}"}` } },
      ],
    });
  const usage = { prompt_tokens: 1000 * step, completion_tokens: 7 };
  response.end(`${event({ choices: [{ delta: {}, finish_reason: 'stop' }], usage })}data: [DONE]\n\n`);
});

function start(file, args) {
  const child = spawn(file, args, { env: farm.env, cwd: farm.folder });
  const started = { child, stdout: '', stderr: '', ended: once(child, 'close') };
  for (const stream of ['stdout', 'stderr']) child[stream].on('data', (chunk) => (started[stream] += chunk));
  return started;
}

const asViewer = (...args) => farm.cli(args, { TRIALFARM_TOKEN: farm.settings.readOnlyToken });
const seen = {};
let id, trials, small;

beforeAll(async () => {
  await farm.up({ engines: { mock: { kind: 'openai', url: mock.url } } });
  const many = Object.fromEntries(
    Array.from({ length: 1001 }, (_, index) => [`repo/src/${index}`, `${index}`]),
  );
  const setup = 'env: { GREETING: hello }\nsetup: { run: echo made >made.txt }';
  const tasks = [
    task('small', {
      'repo/old.txt': 'old',
      'task.yaml': `checks: [{ name: answer, run: cmp answer.txt expected.txt }]\n${setup}`,
    }),
    task('large', { 'repo/old.txt': 'old', ...many }),
  ];
  const agents = { a: shell(`${TALK}; ${CHANGE}`) };
  id = await farm.submit(experiment(tasks, { name: 'inspected', agents }));
  small = `${id}/m/a/default/small/1`;

  const watching = start(process.execPath, [CLI, 'watch', '--trial', 'inspected/small']);
  await until('half a reply is printed', () => /Thought 2.*First half,$/s.test(watching.stdout));
  const progress = start(process.execPath, [CLI, 'watch', 'inspected']);
  await until('watch names the running trial', () => progress.stderr.includes('runs m/a/default/small/1'));
  seen.activity = (
    await farm.client.query({ activity: { nodes: { state: true, models: true, trials: { trialId: true } } } })
  ).activity;
  gate.open();
  trials = byKey(await farm.finish(id), 'task');
  await Promise.all([watching.ended, progress.ended]);
  Object.assign(seen, { live: watching.stdout, progress: progress.stderr });
});
afterAll(() => farm.destroy().finally(mock.close));

test('what is printed as the tokens arrive is the stored transcript, and only --full shows all of a result', async () => {
  expect(seen.live).toContain('Turn 1\n  User:\n    small');
  expect(seen.live).toMatch(
    /Turn 2\n {2}Reasoning:\n {4}Thought 2\.\n {2}Reply:\n {4}First half, second half\.\n {2}Call 1, bash:\n {4}command: step 2\n {2}\([\d.]+ s, 7 tokens out, context 2,000\)\n {2}Result 1, bash:\n {4}Result 2 begins/,
  );
  expect(seen.live).not.toMatch(/middle|\[2J/);
  expect(await farm.succeed('watch', '--trial', small)).toBe(seen.live);
  expect((await farm.succeed('watch', '--trial', small, '--full')).match(/middle/g)).toHaveLength(TURNS - 1);
});

test('watch and the API say what each node is doing', () => {
  expect(seen.progress).toMatch(/main {2}mock-model.*\n +runs m\/a\/default\/small\/1 for \d+ s/);
  expect(seen.activity.nodes).toEqual([
    { state: 'BUSY', models: ['mock-model'], trials: [{ trialId: small }] },
  ]);
});

test('a transcript is paged by turn, also for an attempt that was stored without its parts', async () => {
  const [{ id: attemptId, artifacts }] = trials.small.attempts;
  const { transcript } = await farm.client.query({
    transcript: {
      __args: { attemptId, first: 3, after: '18' },
      totalTurns: true,
      turns: { number: true, startedAt: true, inputs: { text: true } },
      pageInfo: { hasNextPage: true, endCursor: true },
    },
  });
  expect(transcript).toEqual({
    totalTurns: TURNS,
    turns: [19, 20, 21].map((number) => ({ number, inputs: [], startedAt: expect.stringMatching(/Z$/) })),
    pageInfo: { hasNextPage: true, endCursor: '21' },
  });

  const store = new ArtifactStore(readSettings(artifactSettings, farm.storeVariables));
  const wire = { ...artifacts.find(({ name }) => name === 'wire.jsonl'), sealed: false };
  expect(await store.has(transcriptKey(wire, 1))).toBe(true);
  const query = { wire, first: 10, after: 15 };
  const kept = await new Transcripts(store).page(query);
  await store.client.removeObjects(store.bucket, [transcriptKey(wire, 0), transcriptKey(wire, 1)]);
  expect(await new Transcripts(store).page(query)).toEqual(kept);
  expect(await store.has(transcriptKey(wire, 0))).toBe(true);
});

test('grep gives each text once, in pages, and refuses a pattern that backtracks', async () => {
  expect(await farm.succeed('grep', '-i', '^RESULT 3 ', 'inspected', '--model', 'M')).toBe(
    `${small}  turn 3, result of bash: Result 3 begins\n`,
  );
  const limited = JSON.parse(await farm.succeed('grep', '-F', 'half.', '--limit', '2', '--json'));
  expect(limited).toMatchObject({ matches: [{ kind: 'REPLY', turn: 1 }, { turn: 2 }], stoppedAtLimit: true });
  const lines = (await farm.succeed('grep', '^(a|b)+$', '--limit', '9999')).trim().split('\n');
  expect(lines).toHaveLength(60 * TURNS);
  expect(await farm.cli(['grep', '-F', 'Thought .', id])).toMatchObject({ code: 1, stdout: '' });
  expect(await farm.cli(['grep', '^(a+)+x', id])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('took more than'),
  });
});

test.each(['small', 'large'])('checkout writes the %s workspace, with its links and modes', async (name) => {
  const stored = trials[name].attempts[0].artifacts.map((artifact) => artifact.name);
  expect(stored).toContain(name === 'large' ? 'changed-files.tar.gz' : 'workspace.tar.gz');
  const at = (path) => join(farm.folder, name, path);
  expect(await asViewer('checkout', `inspected/${name}`, '-o', name)).toMatchObject({ code: 0 });
  expect(readdirSync(at('')).sort()).toEqual([
    'answer.txt',
    'outside',
    'run.sh',
    ...(name === 'large' ? ['src'] : []),
  ]);
  expect([
    readFileSync(at('answer.txt'), 'utf8'),
    readlinkSync(at('outside')),
    statSync(at('run.sh')).mode & 0o777,
  ]).toEqual(['42\n', '/etc', 0o755]);
  if (name === 'large') expect(readdirSync(at('src'))).toHaveLength(1001);
  else
    expect(await farm.cli(['checkout', small, '-o', name])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('is not empty'),
    });
});

test("shell runs a command in the task's sandbox, on its streams, with no hidden tests", async () => {
  const script = 'cat - made.txt; echo $GREETING; git status --short; cat expected.txt || exit 7';
  const run = start(process.execPath, [CLI, 'shell', small, '--', 'sh', '-c', script]);
  run.child.stdin.end('typed\n');
  expect(await run.ended).toEqual([7, null]);
  expect(run.stdout).toBe('typed\nmade\nhello\n M answer.txt\n D old.txt\n?? outside\n?? run.sh\n');
});

test('on a terminal, shell has a terminal of its own, and Ctrl-C ends only the command in it', async () => {
  const command = [process.execPath, CLI, 'shell', small, '--hidden-tests'].map(shellWord).join(' ');
  const run = start('script', ['-qec', command, '/dev/null']);
  const type = async (after, keys) => {
    await until(`it prints ${after}`, () => after.test(run.stdout));
    run.child.stdin.write(keys);
  };
  await type(/sandbox:\/work\$/, `test -t 0 && sh -c 'echo got $(cat expected.txt); exec sleep 600'\r`);
  await type(/got 42/, '\x03');
  await type(/got 42.*sandbox:/s, 'exit 5\r');
  expect(await run.ended).toEqual([5, null]);
});

test('a read-only token gets no live turns, no hidden tests, and nothing of an agent that was shown their output', async () => {
  const client = createClient({ url: farm.addresses.api, token: farm.settings.readOnlyToken });
  const turns = client.subscription({ trialTurns: { __args: { id: small }, node: true } });
  await expect(turns[Symbol.asyncIterator]().next()).rejects.toMatchObject({ code: 'FORBIDDEN' });
  const ask = (attemptId, hiddenTests) =>
    client.query({ workspace: { __args: { attemptId, hiddenTests }, taskUrl: true } });
  await expect(ask(trials.small.attempts[0].id, true)).rejects.toMatchObject({ code: 'FORBIDDEN' });
  const { workspace } = await ask(trials.small.attempts[0].id, false);
  expect((await fetch(workspace.taskUrl.replace('/given?', '/whole?'))).status).toBe(403);

  const variants = { told: { feedbackTurns: 1, feedbackOutput: true } };
  const [told] = await farm.run(experiment(['told'], { name: 'told', variants, agents: { a: shell(TALK) } }));
  const attemptId = told.attempts[0].id;
  const search = {
    searchTranscripts: { __args: { pattern: '^told' }, withheld: true, matches: { trialId: true } },
  };
  expect((await farm.client.query(search)).searchTranscripts.matches[0]).toEqual({ trialId: told.id });
  expect(
    await client.query({
      ...search,
      transcript: { __args: { attemptId }, unavailable: true, turns: { reply: true } },
    }),
  ).toEqual({
    searchTranscripts: { withheld: 1, matches: [] },
    transcript: { unavailable: expect.stringContaining('read-only'), turns: [] },
  });
  await expect(ask(attemptId, false)).rejects.toThrow(/withheld from a read-only token/);
});
