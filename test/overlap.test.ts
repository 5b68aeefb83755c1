import { afterAll, beforeAll, expect, test } from 'vitest';
import { until } from '#rig';
import { byKey, download, outlines, wireOf } from './support/farm.js';
import { answer, holdAt, startMockEngine } from './support/mock-engine.js';
import { SharedFarm } from './support/shared-farm.js';
import { askWithCurl, experiment, shell, SOLVE } from './support/specs.js';

const farm = new SharedFarm();
const mock = await startMockEngine();
const TIMES = 'trials { nodes { task attempts { wallMs queuedMs engineMs overlap startedAt endedAt } } }';
const ASKER = shell(`p=$(cat); ${askWithCurl()} && ${SOLVE}`);

beforeAll(() => {
  const conversations = [
    { when: 'crash', replies: [{ delay: '1500ms', crash: true }] },
    { replies: [{ text: 'OK', delay: '300ms' }] },
  ];
  farm.write({ 'scripts/m.yaml': JSON.stringify({ conversations }) });
  const engines = {
    mock: { kind: 'openai', url: mock.url, probeTimeout: '1s' },
    scripted: { kind: 'scripted', scripts: 'scripts' },
    ollama: { kind: 'ollama' },
  };
  return farm.up({ overlap: 2, engines });
});
afterAll(() => farm.destroy().finally(mock.close));

const bothRun = () => until('both agents run', async () => (await farm.node('main')).running === 2);

test('an attempt that waits longer than its wall and idle limits passes, and one request is in flight at a time', async () => {
  let inFlight = 0;
  let most = 0;
  mock.handle = async (_, response) => {
    most = Math.max(most, ++inFlight);
    await new Promise((resolve) => setTimeout(resolve, 50));
    inFlight--;
    answer(response);
  };
  const hold = holdAt(mock, 'long');
  const longId = await farm.submit(experiment(['long'], { agents: { a: ASKER } }));
  await until('the first has the engine', () => hold.release);
  const limits = { wall: '3s', idle: '2s' };
  const id = await farm.submit(experiment(['short', 'next', 'last'], { agents: { a: ASKER }, limits }));
  await bothRun();
  await new Promise((resolve) => setTimeout(resolve, 4000));
  expect(mock.requests.map(({ prompt }) => prompt)).toEqual(['long']);
  hold.release();

  const trials = [...(await farm.finish(id)), ...(await farm.finish(longId))];
  expect(Object.values(outlines(trials, 'task'))).toEqual(Array(4).fill('ACCEPTED: EXITED PASS'));
  expect(most).toBe(1);
  const timed = (await farm.experiment(id, TIMES)).trials.nodes.map(({ task, attempts }) => ({
    task,
    ...attempts[0],
  }));
  const waiter = timed.find(({ queuedMs }) => queuedMs > 3000);
  expect(waiter).toMatchObject({ overlap: 2 });
  expect(waiter.engineMs).toBeLessThanOrEqual(waiter.wallMs);
  expect(Date.parse(waiter.endedAt) - Date.parse(waiter.startedAt)).toBe(waiter.wallMs + waiter.queuedMs);
  const [exchange] = await wireOf(byKey(trials, 'task')[waiter.task].attempts[0]);
  expect(Math.abs(exchange.queuedMs - waiter.queuedMs)).toBeLessThanOrEqual(1);
  expect(exchange.durationMs).toBeLessThanOrEqual(waiter.wallMs);
  const [{ warnings }] = (
    await farm.experiment(id, 'matrix(rows: ["model"]) { cells { warnings { code } } }')
  ).matrix.cells;
  expect(warnings.map(({ code }) => code).filter((code) => /SHARED|DRIFT|OVERLAP/.test(code))).toEqual([]);
});

test('a timeout that fires while an attempt waits is flagged, and so is a background job that runs on', async () => {
  mock.handle = (_, response) => answer(response);
  for (const [script, outline] of [
    [`${askWithCurl('-m 1')} && ${SOLVE}`, /^INVALID: EXITED FAIL .*OVERLAP_TIMEOUT/],
    [`(sleep 2; touch done) & ${askWithCurl()} && ${SOLVE}`, /^ACCEPTED: EXITED PASS OVERLAP_GAINED_TIME/],
  ]) {
    const hold = holdAt(mock, 'long');
    const longId = await farm.submit(experiment(['long'], { agents: { a: ASKER } }));
    await until('the first has the engine', () => hold.release);
    const id = await farm.submit(experiment(['t'], { agents: { a: shell(`p=t; ${script}; sleep 2`) } }));
    await bothRun();
    await new Promise((resolve) => setTimeout(resolve, 3000));
    hold.release();
    expect(outlines(await farm.finish(id), 'task').t).toMatch(outline);
    await farm.finish(longId);
  }
});

test("a crash costs only its own trial a try, and the other's evidence does not show it", async () => {
  const models = { m: { engine: 'scripted', id: 'm' } };
  const agents = { a: shell(`p=$(cat); for i in 1 2 3 4; do ${askWithCurl()} || exit; done; ${SOLVE}`) };
  const trials = await farm.run(experiment(['crash', 'sound'], { models, agents, retries: 0 }));
  expect(outlines(trials, 'task')).toEqual({
    crash: 'ERRORED: ENGINE_FAULT',
    sound: 'ACCEPTED: INTERRUPTED, EXITED PASS',
  });
  expect(await download(byKey(trials, 'task').sound.attempts[0], 'engine.log')).not.toContain('crash');
});

test('a hang is laid to the request that hung, and the attempt that waited behind it loses no try', async () => {
  mock.handle = ({ prompt }, response) => {
    if (prompt !== 'hang') return answer(response);
    mock.handleProbe = () => void (mock.handleProbe = (probed) => answer(probed));
  };
  const agents = { a: shell(`p=$(cat); for i in 1 2 3; do ${askWithCurl()}; sleep 1; done; ${SOLVE}`) };
  const trials = await farm.run(
    experiment(['hang', 'behind'], { agents, retries: 0, limits: { wall: '6s' } }),
  );
  expect(outlines(trials, 'task')).toEqual({
    hang: 'ERRORED: ENGINE_FAULT',
    behind: expect.stringMatching(/^ACCEPTED: INTERRUPTED[^,]*, EXITED PASS$/),
  });
});

test('an engine that cannot keep the caches apart refuses, and so does a node with several slots', async () => {
  const [trial] = await farm.run(experiment(['t'], { models: { m: { engine: 'ollama', id: 'm' } } }));
  expect(trial.attempts).toEqual([]);
  expect(JSON.stringify([trial, await farm.experiment(trial.id.split('/')[0])])).toContain(
    "the node's overlap",
  );
  farm.write({ 'both.yaml': 'name: both\nslots: 2\noverlap: 2' });
  expect((await farm.cli(['node', '--config', 'both.yaml'])).stderr).toContain('it needs "slots: 1"');
});
