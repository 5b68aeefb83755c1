import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { packageRoot } from '#libs/host/system';
import { startMockEngine } from './support/mock-engine.js';
import { SharedFarm } from './support/shared-farm.js';
import { ASK, experiment, shell, SOLVE, task } from './support/specs.js';

const farm = new SharedFarm();
const mock = await startMockEngine();
const CLI = `"${process.execPath}" "${join(packageRoot, 'dist/services/cli/src/main.js')}"`;
const SECRET = 'only the hidden test knows';
const tested = task('tested', {
  'task.yaml': 'checks: [{ name: unit, run: node --test-reporter=tap a.test.js, report: { format: tap } }]',
  'hidden/a.test.js': `const { test } = require('node:test');
test('has an answer', () => {});
test('a secret name', () => require('assert').ok(require('fs').readFileSync('answer.txt') == 42, '${SECRET}'));`,
});
const agents = {
  right: shell(`${ASK} && ${SOLVE}`),
  Wrong: shell(`${ASK} >/dev/null; printf 'a\\033[2Jb\\377\\r\\n'; echo 41 >answer.txt; echo '++ x' >'né w'`),
  idle: shell(ASK),
  mute: shell('true'),
};

const json = async (...args) => JSON.parse(await farm.succeed(...args, '--json'));
const bash = (script) =>
  promisify(execFile)('bash', ['-o', 'pipefail', '-c', script], {
    cwd: farm.folder,
    env: farm.env,
    encoding: 'latin1',
  });
const importRows = async (file, rows) =>
  (
    await farm.graphql(
      'mutation ($file: String!, $content: String!) { importResults(file: $file, content: $content) { id } }',
      { file, content: ['model,task,repetition,accepted', ...rows].join('\n') },
    )
  ).importResults.id;
const match = async (kind, text) =>
  (
    await farm.graphql(`query ($text: String!) { it: match${kind}(text: $text) { id problem candidates } }`, {
      text,
    })
  ).it;
const listed = async (filter) =>
  (await farm.graphql(`{ experiments(${filter}) { nodes { id } } }`)).experiments.nodes.map(({ id }) => id);

let id, wrong, older, newer;
beforeAll(async () => {
  await farm.up({ engines: { mock: { kind: 'openai', url: mock.url } } });
  id = await farm.submit(experiment([tested], { name: 'Study', agents }));
  wrong = `${id}/m/Wrong/default/tested/1`;
  older = await importRows('runs.csv', ['Big,a,1,0', 'small,a,1,1']);
  const rows = Array.from({ length: 1500 }, (_, index) => `big,a,${index + 1},${index % 3 ? 0 : 1}`);
  newer = await importRows('runs.csv', rows);
  await farm.finish(id);
});
afterAll(() => farm.destroy().finally(mock.close));

test('a name, the start of an id or some of its parts stand for the id, if only one fits', async () => {
  for (const text of [id, id.slice(0, -2), 'Study', 'study', 'st'])
    expect((await match('Experiment', text)).id, text).toBe(id);
  expect((await match('Experiment', 'runs')).id).toBe(newer);
  expect((await match('Experiment', older)).id).toBe(older);
  expect(await match('Experiment', 'ru')).toMatchObject({ id: null, candidates: [newer, older] });
  for (const text of ['', '%', '_tudy', 'a\0']) expect((await match('Experiment', text)).id).toBeNull();
  expect((await match('Experiment', 'stduy')).problem).toContain('the nearest is "Study"');

  for (const text of [wrong, 'study/m/Wr', 'st/wrong', 'study/Wrong/tested/1'])
    expect((await match('Trial', text)).id, text).toBe(wrong);
  expect((await match('Trial', 'runs/big/a/1')).id).toMatch(/\/a\/1$/);
  expect((await match('Trial', 'study/tested')).candidates).toHaveLength(4);
  for (const text of ['study/wrong/2', 'study/(', 'study/.*', '/m'])
    expect(await match('Trial', text)).toMatchObject({ id: null, candidates: [] });

  expect(await farm.cli(['verify', 'ru'])).toMatchObject({
    code: 2,
    stderr: `ru: it fits 2 experiments:\n  ${newer}\n  ${older}\n`,
  });
});

test('`list` searches and filters, newest first', async () => {
  expect(await farm.succeed('list', '--agent', 'wrong', '--state', 'completed')).toMatch(
    new RegExp(`^EXPERIMENT .*\n${id} +COMPLETED .* 1/3 +1 invalid\n$`),
  );
  expect(await listed('first: 9')).toEqual([newer, older, id]);
  expect(await listed(`model: "BIG", after: "${newer}"`)).toEqual([older]);
  expect(await listed('model: "mock-model"')).toEqual([id]);
  expect(await listed('search: "TUD"')).toEqual([id]);
  expect(await listed('search: "idl"')).toEqual([id]);
  expect(await listed('search: "%"')).toEqual([]);
  expect(await listed('state: RUNNING')).toEqual([]);
});

test('`trials` filters in any letter case, pages, and names the nearest to an unknown value', async () => {
  expect(await farm.succeed('trials', 'study', '--agent', 'wrong', '--status', 'rejected')).toBe(
    `REJECTED  ${wrong}  Failed a core check; 1 of 2 tests passed\n`,
  );
  const rejected = await json('trials', 'runs', '--status', 'Rejected');
  expect(new Set(rejected.map((trial) => trial.id)).size).toBe(1000);
  const page = (of, filter) => farm.experiment(of, `trials(${filter}) { total nodes { model agent } }`);
  expect((await page(id, 'finding: "no_model_request"')).trials).toEqual({
    total: 1,
    nodes: [{ model: 'm', agent: 'mute' }],
  });
  expect((await page(newer, 'first: 1, status: ACCEPTED, task: "A"')).trials.total).toBe(500);
  expect((await page(older, 'model: "BIG"')).trials.nodes).toMatchObject([{ model: 'Big' }]);
  await expect(page(id, 'agent: "rihgt"')).rejects.toThrow('the nearest is "right"');
});

test('`why` counts each failure once, and a read-only token gets no hidden test', async () => {
  const text = await farm.succeed('why', 'study');
  expect(text).toContain(`${id}: 3 of 4 trials are not accepted.`);
  expect(text).toMatch(/Failed a core check: 1 trial\n.*Checks +unit\n +Tests +tested: a secret name/s);
  for (const part of [SECRET, wrong, 'Changed nothing: 1 trial', 'Invalid: NO_MODEL_REQUEST: 1 trial'])
    expect(text).toContain(part);

  const remote = { TRIALFARM_URL: farm.addresses.api, TRIALFARM_TOKEN: farm.settings.readOnlyToken };
  const [why, show, cat] = await Promise.all([
    farm.cli(['why', 'study', '--agent', 'wrong', '--json'], remote),
    farm.cli(['show', wrong, '--json'], remote),
    farm.cli(['cat', wrong, 'checks/tests.json'], remote),
  ]);
  expect(JSON.parse(why.stdout)).toMatchObject({ planned: 1, groups: [{ tests: [], testsOmitted: 1 }] });
  expect([show.code, cat.code]).toEqual([0, 2]);
  expect(JSON.stringify([why, show, cat])).not.toMatch(/only the hidden|secret name/);
});

test('`show` gives a trial with its failed test, its changes and its transcript', async () => {
  const text = await farm.succeed('show', 'study/wrong');
  expect(text).toMatch(/Status +REJECTED\n +Cause +Failed a core check/);
  expect(text).toMatch(new RegExp(`failed: a secret name\n.*${SECRET}`));
  expect(text).toMatch(/modified +\+1 -1 +answer.txt\n +added +\+1 -0 +né w\n/);
  expect(text).toMatch(/wire.jsonl.*Transcript\n\nTurn 1/s);
});

test('`cat` gives a pipe the exact bytes, and a terminal no control character', async () => {
  const cat = `${CLI} cat study/wrong stdout.log`;
  expect((await bash(cat)).stdout).toBe('a\x1b[2Jb\xff\r\n');
  const terminal = `python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' ${cat} </dev/null`;
  expect(Buffer.from((await bash(terminal)).stdout, 'latin1').toString()).toBe('ab\ufffd\r\n');
  expect(await farm.cli(['cat', wrong, 'diff'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/the nearest is "diff.patch".*stdout.log/s),
  });
});

test('`compare` takes arms from one experiment or two', async () => {
  const text = await farm.succeed('compare', 'study', 'wr', 'right');
  expect(text).toContain('+100 points, over 1 task and 1 pair');
  expect(text).toContain(
    `right wins 1 task\n  tested: 1/1 against 0/1\n    ${id}/m/right/default/tested/1\n    ${wrong}`,
  );
  expect(await json('compare', 'runs', `${older}/Big`)).toMatchObject({
    baseline: { experimentId: newer },
    candidate: { experimentId: older, model: 'Big' },
    difference: -1,
    validPairs: 1,
  });
});

test('a closed pipe ends a command quietly', async () => {
  expect(await bash(`${CLI} trials runs | head -c 4`)).toEqual({ stdout: 'ACCE', stderr: '' });
});

test('only the exports that apply are offered', async () => {
  const formats = ['csv', 'jsonl', 'markdown', 'harbor', 'bundle'];
  expect((await farm.experiment(id, 'exportFormats')).exportFormats).toEqual(formats);
  const headers = { authorization: `Bearer ${farm.settings.token}` };
  const page = await (await fetch(farm.addresses.reportsUrl, { headers })).text();
  expect(page).toContain('results.csv');
  expect(page).not.toContain('swe-bench');
});

test('an imported trial has the cause under which `why` counts it', async () => {
  await farm.succeed('export', id, '--format', 'csv', '--out', 'copy.csv');
  const { id: copy } = await json('import', 'copy.csv');
  const listCauses = async (of) =>
    (await json('trials', of)).flatMap(({ mainCause }) => mainCause?.title ?? []).sort();
  expect(await listCauses(copy)).toEqual([
    'Changed nothing',
    'Failed a core check',
    'Invalid: NO_MODEL_REQUEST',
  ]);
  expect((await json('why', copy)).groups.map(({ cause }) => cause.title).sort()).toEqual(
    await listCauses(copy),
  );
});

test('a command that changes something says which id was meant, and `show` gives either revision', async () => {
  const { stderr } = await farm.cli(['amend', 'void', 'study/right', '--reason', 'a test']);
  expect(stderr).toContain(`study/right is ${id}/m/right/default/tested/1.`);
  const { failures } = await farm.experiment(id, 'failures(agent: "right") { groups { reasons { text } } }');
  expect(failures.groups).toEqual([{ reasons: [{ text: 'Voided: a test' }] }]);
  const first = await farm.succeed('show', 'study', '--revision', '1', '--rows', 'task');
  expect(first).toMatch(/tested +│ 1\/3, 33.3%.*Each cell pools the trials of 4 arms.*m \/ right +│ 1\/1/s);
  expect(first).toContain(`trialfarm why ${id} --revision 1`);
});
