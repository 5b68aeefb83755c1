import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { until } from '#rig';
import { byKey, download, outline, outlines } from './support/farm.js';
import { holdAt, sendJson, startMockEngine } from './support/mock-engine.js';
import { SharedFarm } from './support/shared-farm.js';
import { ASK, experiment, shell, SOLVE, task } from './support/specs.js';

const farm = new SharedFarm();
const mock = await startMockEngine();
beforeAll(() => farm.up({ engines: { mock: { kind: 'openai', url: mock.url } } }));
afterAll(() => farm.destroy().finally(mock.close));

const json = async (...args) => JSON.parse(await farm.succeed(...args, '--json'));
const withoutUrls = (value) =>
  JSON.parse(JSON.stringify(value, (key, part) => (key === 'url' ? undefined : part)));
const TWO_AGENTS = {
  agents: { idle: shell(ASK), solves: shell(`${ASK} && ${SOLVE}`) },
  decisions: [
    { name: 'd', baseline: { agent: 'idle' }, candidate: { agent: 'solves' }, minUplift: 0.5, minTasks: 1 },
  ],
};

async function warningsOf(id, revision = null) {
  const { matrix } = await farm.experiment(
    id,
    `matrix(rows: [], revision: ${revision}) { cells { warnings { code message } } }`,
  );
  return matrix.cells[0].warnings.map(({ code, message }) => `${code}: ${message}`).join('\n');
}

test('moving a docs check from detail to info turns PARTIAL into PASS in revision 2, and revision 1 reads as before', async () => {
  const version = (tier, visibleTest) =>
    task('docs', {
      'task.yaml': `{ protected: [test.sh], checks: [{ name: answer, run: cmp answer.txt expected.txt }, { name: docs, tier: ${tier}, run: test -f README.md }] }`,
      'repo/test.sh': visibleTest,
      'solution/README.md': 'Docs',
    });
  const id = await farm.submit(experiment([version('detail', 'true')], TWO_AGENTS));
  const before = withoutUrls([await farm.finish(id), await warningsOf(id)]);
  expect(outline(byKey(before[0], 'agent').solves)).toBe('REJECTED: EXITED PARTIAL');
  const requests = mock.requests.length;

  // The protected file is new too, which is no edit by the agent.
  farm.writeTask('docs', version('info', 'exit 0'));
  expect(await json('regrade', id, '--task', 'docs', '--reason', 'The prompt never asked for docs')).toEqual({
    id,
    revision: 2,
    moved: [
      {
        trialId: `${id}/m/solves/default/docs/1`,
        statusBefore: 'REJECTED',
        gradeBefore: 'PARTIAL',
        status: 'ACCEPTED',
        grade: 'PASS',
      },
    ],
  });
  expect(outlines(await farm.trials(id), 'agent')).toEqual({
    idle: 'REJECTED: EXITED FAIL EMPTY_EXIT',
    solves: 'ACCEPTED: EXITED PASS',
  });
  expect(withoutUrls([await farm.trials(id, 1), await warningsOf(id, 1)])).toEqual(before);
  expect(await warningsOf(id)).toContain(
    'AMENDED: Revision 2 regraded docs: The prompt never asked for docs.',
  );
  expect(
    await farm.experiment(
      id,
      'revision counts { accepted } decisions { outcome amended originalOutcome ranOn }',
    ),
  ).toEqual({
    revision: 2,
    counts: { accepted: 1 },
    decisions: [{ outcome: 'MET', amended: true, originalOutcome: 'NOT_MET', ranOn: 'DEVELOPMENT' }],
  });

  // Later revisions keep the new version, and outlast the controller.
  const [again] = await Promise.all([json('regrade', id), farm.kill('controller')]);
  expect([again, await json('regrade', id, '--audits-only')]).toEqual(
    [3, 4].map((revision) => ({ id, revision, moved: [] })),
  );
  expect(mock.requests).toHaveLength(requests);
  farm.writeTask('dogs', task('dogs'));
  expect(await farm.cli(['regrade', id, '--task', 'dogs'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('the nearest is "docs"'),
  });
});

test('an intervention, a void and a rerun each add a revision, and outlast a regrade', async () => {
  const hold = holdAt(mock, 'helped');
  const id = await farm.submit(
    experiment(['helped', 'voided', 'again'], {
      limits: { turns: 1 },
      agents: { a: shell(`${ASK}; grep -q again $TRIALFARM_PROMPT_FILE && echo 2 | ${ASK}; ${SOLVE}`) },
    }),
  );
  const trial = (name) => `${id}/m/a/default/${name}/1`;
  await until('it runs', () => hold.release);
  expect(await json('amend', 'intervention', trial('helped'), '--reason', 'I restarted its server')).toEqual({
    id,
    revision: 2,
    moved: null,
  });
  expect(await warningsOf(id)).toContain('which these numbers do not show yet');
  expect((await farm.cli(['regrade', id])).stderr).toContain('has not finished');
  hold.release();
  await farm.finish(id);

  await json('amend', 'void', trial('voided'), '--reason', 'Its prompt was wrong');
  const rerun = ['amend', 'rerun', trial('again'), '--reason', 'One turn was too few', '--changes'];
  expect(await farm.cli([...rerun, 'limits: {turn: 5}'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"turns"'),
  });
  expect((await json(...rerun, 'limits: {turns: 5}')).moved).toMatchObject([
    { statusBefore: 'REJECTED', status: 'ACCEPTED' },
  ]);
  expect(await json('regrade', id)).toEqual({ id, revision: 5, moved: [] });

  expect(outlines(await farm.trials(id), 'task')).toEqual({
    helped: 'REJECTED: EXITED PASS OPERATOR_INTERVENTION',
    voided: 'INVALID: EXITED PASS',
    again: 'ACCEPTED: TURN_LIMIT FAIL, EXITED PASS',
  });
  expect(outlines(await farm.trials(id, 1), 'task')).toEqual({
    helped: 'ACCEPTED: EXITED PASS',
    voided: 'ACCEPTED: EXITED PASS',
    again: 'REJECTED: TURN_LIMIT FAIL',
  });
  expect(await warningsOf(id)).toMatch(
    /MIXED_PROTOCOL: 1 of 3[^]*I restarted its server[^]*Its prompt was wrong[^]*"turns":5/,
  );
  expect(
    (
      await farm.post(
        `mutation { voidTrials(id: "${id}", trialIds: [], reason: "x") { revision } }`,
        {},
        farm.settings.readOnlyToken,
      )
    ).errors[0].message,
  ).toContain('read-only');
});

test('a sealed task is in nothing that the farm shows or stores in the clear, until a leak demotes its set', async () => {
  const SECRET = /zebra|quagga/i;
  const secret = (tier) =>
    task('zebra-crossing', {
      'task.yaml': `{ tags: [quagga], protected: [quagga.txt], checks: [{ name: quagga, run: cmp answer.txt expected.txt }, { name: quagga-docs, tier: ${tier}, run: test -f quagga.md }] }`,
      'prompt.md':
        'Count every quagga that the old keeper saw at the northern gate, and write the number down.',
      'repo/quagga.txt': 'quagga\n',
      'solution/quagga.md': 'quagga',
    });
  farm.writeTask('holdout/zebra-crossing', secret('detail'));
  expect(await json('task', 'seal', 'holdout', '--name', 'winter')).toMatchObject({
    tasks: 1,
    reference: 'sealed:winter',
  });
  const { handle } = mock;
  mock.handle = ({ prompt }, response) => (
    (mock.handle = handle),
    sendJson(response, 500, { error: `Cannot answer: ${prompt}` })
  );
  const agents = { idle: shell(`${ASK}; rm q*.txt`), solves: shell(`${ASK} && ${SOLVE}; cat q*`) };
  const spec = experiment([], { ...TWO_AGENTS, agents, preflight: { agents: 'skip' } });
  farm.write({
    'by-name.yaml': JSON.stringify({ ...spec, tasks: ['sealed:winter'] }),
    'by-folder.yaml': JSON.stringify({ ...spec, tasks: ['holdout/*'] }),
  });
  const printed = await farm.succeed('run', 'by-name.yaml');
  const id = /Experiment (\S+):/.exec(printed)[1];
  const second = (await json('run', 'by-folder.yaml')).id;
  expect(printed).toContain('on sealed tasks');

  farm.writeTask('holdout/zebra-crossing', secret('info'));
  expect(await farm.cli(['submit', 'by-folder.yaml'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('with other content'),
  });
  expect((await json('regrade', id, '--task', 'holdout/zebra-crossing')).moved).toMatchObject([
    { grade: 'PASS' },
  ]);

  const trials = await farm.trials(id);
  expect(outline(byKey(trials, 'agent').idle)).toMatch(/FAIL PROTECTED_FILE_EDITED$/);
  expect(trials.flatMap(({ attempts }) => attempts.flatMap(({ artifacts }) => artifacts))).toEqual([]);
  const histories = await Promise.all(
    [id, `${id}/revisions`, ...trials.map((trial) => trial.id)].map(async (name) =>
      (await (await farm.askTemporalUi(`workflows/${encodeURIComponent(name)}/history`)).text()).replace(
        /(?<="data": ")[^"]*/g,
        (payload) => Buffer.from(payload, 'base64').toString(),
      ),
    ),
  );
  expect(histories.join()).toContain('gradeAttempt');
  expect(
    JSON.stringify([printed, trials, histories, await farm.experiment(id, 'spec amendments { details }')]),
  ).not.toMatch(SECRET);
  await farm.succeed('export', id, '--out', 'bundle.tar.gz');
  const bundle = gunzipSync(readFileSync(`${farm.folder}/bundle.tar.gz`));
  const published = `${bundle}${await farm.succeed('report', id, '--out', '-')}`;
  expect([published.includes('check-1'), SECRET.test(published)]).toEqual([true, false]);
  await until(
    'the node has let go of it',
    () => {
      const holders = execFileSync(
        'sh',
        ['-c', 'grep -rilE "zebra|quagga" . || true; find . -iname "*quagga*"'],
        { cwd: farm.home, encoding: 'utf8' },
      );
      return holders === '';
    },
    20_000,
  );

  farm.write({ 'post/clean.md': 'The second agent did better.' });
  await farm.succeed('leak-scan', 'post');
  farm.write({ 'post/cut.zip': 'PK\x03\x04' });
  expect(await farm.cli(['leak-scan', 'post'])).toMatchObject({
    code: 3,
    stdout: expect.stringContaining('Not searched to its end: cut.zip'),
  });
  farm.write({ 'post/draft.md': readFileSync(`${farm.folder}/holdout/zebra-crossing/prompt.md`, 'utf8') });
  expect((await farm.cli(['leak-scan', 'post', '--dry-run'])).code).toBe(1);
  expect(await json('task', 'sets')).toMatchObject([
    { name: 'winter', experiments: [id, second], demotion: null },
  ]);
  expect(await farm.cli(['leak-scan', 'post'])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/draft.md has the prompt of sealed-[^]*is demoted/),
  });
  expect((await farm.experiment(id, 'decisions { ranOn }')).decisions).toEqual([{ ranOn: 'DEVELOPMENT' }]);
  expect(await warningsOf(id)).toContain('HOLDOUT_DEMOTED');
  expect(await download(byKey(await farm.trials(id), 'agent').solves.attempts.at(-1), 'stdout.log')).toMatch(
    SECRET,
  );
});
