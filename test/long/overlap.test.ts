import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { condaEnvironment } from '#libs/host/programs';
import { cacheFolder } from '#libs/host/system';
import { NodeProcess, quietly, until } from '#rig';
import { byKey, download, Farm, outlines, wireOf } from '../support/farm.js';
import { event, startMockEngine } from '../support/mock-engine.js';
import { LLAMA_CPP } from '../support/programs.js';
import { askWithCurl, experiment, shell, SOLVE } from '../support/specs.js';
import { writeTinyGguf } from '../support/tiny-gguf.js';

const farm = new Farm();
const mock = await startMockEngine();
let engines;

const says = (when, ...replies) => ({ when, replies });
const CONVERSATIONS = [
  says('error', { error: { status: 400, message: 'no' } }),
  says('opencode', { shell: 'sleep 1', delay: '1s' }, { shell: SOLVE, delay: '1s' }, { text: 'Solved.' }),
  says('', { text: 'OK', delay: '1s' }),
];

beforeAll(async () => {
  farm.write({ 'scripts/m.yaml': JSON.stringify({ conversations: CONVERSATIONS }) });
  writeTinyGguf(join(farm.folder, 'm.gguf'));
  const program = join(await condaEnvironment(LLAMA_CPP, cacheFolder(), quietly), 'bin/llama-server');
  engines = {
    scripted: { kind: 'scripted', scripts: 'scripts' },
    llama: { kind: 'llama.cpp', program, args: ['-t', 1] },
    mock: { kind: 'openai', url: mock.url },
  };
  await farm.succeed('up', '--no-node');
});
afterAll(() => farm.destroy().finally(mock.close));

/** Lends a node of its own, so that nothing has lowered its overlap. */
async function withNode(name, overlap, use) {
  const node = await new NodeProcess(farm, { name, hardware: 'test', overlap, engines }).start().online();
  return use({ nodes: { names: [name] } }).finally(() => node.kill('SIGTERM'));
}

const models = { m: { engine: 'scripted', id: 'm' } };
const endsOf = (trials) =>
  Object.fromEntries(
    trials.map(({ task, status, attempts }) => [
      task,
      [status, ...attempts.map(({ ending }) => ending)].join(' '),
    ]),
  );
const recordOf = async ({ attempts }) => JSON.parse(await download(attempts[0], 'overlap.json'));

test('statuses are the same with and without overlap, also near the wall limit', async () => {
  // A turn takes 1.5 s. The digit in a task's name is its number of turns.
  const turns = `for i in $(seq \${p##*-}); do ${askWithCurl()} || exit; sleep 0.5; done`;
  const agents = {
    a: shell(`p=$(cat); ${turns}; case $p in wrong*) ;; stall*) sleep 60 ;; *) ${SOLVE} ;; esac`),
  };
  const tasks = ['under-5', 'also-5', 'over-6', 'late-6', 'wrong-2', 'stall-1', 'error-1'];
  const limits = { wall: '8900ms', idle: '3s' };
  const run = (on) => farm.run(experiment(tasks, { models, agents, limits, ...on }));
  const alone = endsOf(await withNode('alone', 1, run));
  expect(alone).toMatchObject({
    'under-5': 'ACCEPTED EXITED',
    'over-6': 'REJECTED WALL_LIMIT',
    'wrong-2': 'REJECTED EXITED',
    'stall-1': 'REJECTED STALLED',
  });
  const trials = await withNode('three', 3, run);
  expect(endsOf(trials)).toEqual(alone);
  const [{ startedAt, endedAt }] = byKey(trials, 'task')['under-5'].attempts;
  expect(Date.parse(endedAt) - Date.parse(startedAt)).toBeGreaterThan(8900);
}, 400_000);

test('real opencode takes turns, and is not flagged for what it leaves running', async () => {
  const agents = { a: { kind: 'opencode' } };
  const spec = { models: { m: { ...models.m, context: 65536 } }, agents };
  const trials = await withNode('agents', 2, (on) =>
    farm.run(experiment(['opencode-a', 'opencode-b'], { ...spec, ...on })),
  );
  expect(Object.values(endsOf(trials))).toEqual(Array(2).fill('ACCEPTED EXITED'));
  expect(JSON.stringify(outlines(trials, 'task'))).not.toMatch(/OVERLAP_(TIMEOUT|GAINED_TIME|CACHE)/);
  const wires = await Promise.all(trials.map(({ attempts }) => wireOf(attempts[0])));
  expect(wires.flat().some(({ afterOthers }) => afterOthers)).toBe(true);
}, 400_000);

test('on real llama.cpp, trials with and without overlap have one fingerprint, and are reused for each other', async () => {
  const agents = {
    a: shell(`p=$(seq -s. 200); for i in 1 2 3; do ${askWithCurl()} || exit; sleep 0.3; done; ${SOLVE}`),
  };
  const spec = { models: { m: { engine: 'llama', id: 'm.gguf', context: 2048, maxOutput: 32 } }, agents };
  const overlapped = await withNode('llama', 2, (on) =>
    farm.run(experiment(['a', 'b', 'c'], { ...spec, ...on })),
  );
  for (const { attempts } of overlapped) {
    const usages = (await wireOf(attempts[0])).map(({ usage }) => usage);
    const whole = usages[0].promptTokens - 1;
    expect(usages.map(({ cachedTokens }) => cachedTokens)).toEqual([0, whole, whole]);
  }
  const mixed = await withNode('llama', 1, (on) =>
    farm.run(experiment(['a', 'b', 'c', 'd'], { ...spec, ...on, reuse: true })),
  );
  expect(mixed.filter(({ reusedFrom }) => reusedFrom)).toHaveLength(3);
  const settings = await Promise.all(mixed.map(({ attempts }) => download(attempts[0], 'settings.json')));
  expect(new Set(settings.map((text) => JSON.stringify(JSON.parse(text).served.fingerprint))).size).toBe(1);
}, 400_000);

test('tools that compete for the processor are flagged, and the node overlaps less', async () => {
  const burn = `for i in $(seq ${2 * availableParallelism()}); do timeout 6 sh -c 'while :; do :; done' & done; wait`;
  const agents = { a: shell(`p=t; ${askWithCurl()}; ${burn}; ${SOLVE}`) };
  await withNode('crowded', 2, async (on) => {
    const trials = await farm.run(experiment(['a', 'b'], { models, agents, ...on }));
    expect(Object.values(outlines(trials, 'task'))).toEqual(
      Array(2).fill('ACCEPTED: EXITED PASS OVERLAP_SLOWED'),
    );
    await expect
      .poll(() => farm.succeed('nodes'), { timeout: 30_000 })
      .toContain('crowded: overlaps only 1 of 2');
    const later = await farm.run(experiment(['a', 'b'], { models, agents, ...on }));
    expect(Object.values(outlines(later, 'task'))).toEqual(Array(2).fill('ACCEPTED: EXITED PASS'));
  });
}, 400_000);

test("replies that another attempt's tools slow down are flagged", async () => {
  let isBurning = false;
  mock.handle = async ({ prompt }, response) => {
    isBurning ||= prompt === 'burn';
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (let token = 0; token < (prompt === 'burn' ? 1 : 20); token++) {
      await sleep(isBurning ? 100 : 50);
      response.write(event({ choices: [{ delta: { content: 'a ' } }] }));
    }
    const usage = { prompt_tokens: 10, completion_tokens: 20, prompt_tokens_details: { cached_tokens: 9 } };
    response.end(
      `${event({ choices: [{ delta: {}, finish_reason: 'stop' }], ...(prompt === 'burn' || { usage }) })}data: [DONE]\n\n`,
    );
  };
  await withNode('unified', 2, async (on) => {
    const writer = shell(`p=write; for i in $(seq 10); do ${askWithCurl()}; done; ${SOLVE}`);
    const burner = shell(
      `p=burn; ${askWithCurl()}; for i in 1 2 3 4; do timeout 15 sh -c 'while :; do :; done' & done; wait`,
    );
    const id = await farm.submit(experiment(['t'], { agents: { a: writer }, ...on }));
    await until('it has had quiet replies', () => mock.asked('write').length >= 3);
    await farm.run(experiment(['t'], { agents: { a: burner }, ...on }));
    const [trial] = await farm.finish(id);
    expect((await recordOf(trial)).slowDecodeMs).toBeGreaterThan(1000);
    expect(trial.attempts[0].findings.find(({ code }) => code === 'OVERLAP_SLOWED').message).toContain(
      'decoded more slowly',
    );
  });
}, 400_000);
