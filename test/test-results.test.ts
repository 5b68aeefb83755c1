import { afterAll, beforeAll, expect, test } from 'vitest';
import { byKey, download, wireOf } from './support/farm.js';
import { startMockEngine } from './support/mock-engine.js';
import { SharedFarm } from './support/shared-farm.js';
import { ASK, experiment, shell } from './support/specs.js';

const farm = new SharedFarm();
const mock = await startMockEngine();
beforeAll(() => farm.up({ engines: { mock: { kind: 'openai', url: mock.url } } }));
afterAll(() => farm.destroy().finally(mock.close));

const SECRET = 'only the hidden test knows';
// The last test's message is its own source, so the feedback holds lines of the hidden tests.
const TESTS = `const { test } = require('node:test');
const assert = require('node:assert');
const done = require('./done.js');
${[1, 2, 3].map((step) => `test('step ${step}', () => { assert.ok(done >= ${step}); });`).join('\n')}
test('step 4', function last() {
  const first = '${SECRET} this';
  const second = '${SECRET} that';
  const third = '${SECRET} the rest';
  assert.ok(done >= 4, String(last).slice(0, 200));
});
`;
const steps = {
  name: 'steps',
  files: {
    'task.yaml':
      'checks: [{ name: tests, run: node --test-reporter=tap steps.test.js, report: { format: tap } }]',
    'prompt.md': 'Take four steps.',
    'repo/done.js': 'module.exports = 1;\n',
    'solution/done.js': 'module.exports = 4;\n',
    'hidden/steps.test.js': TESTS,
  },
};
const decisions = [
  {
    name: 'rule',
    baseline: { variant: 'alone' },
    candidate: { variant: 'shown' },
    measure: 'tests',
    minUplift: 0.3,
    minTasks: 1,
  },
];
const TRIALS = `trials { nodes { id variant status attempts {
  feedbackOutput tests { passed total } testCredit { share toFix fixed broken } findings { code } artifacts { name }
  checks { tests { passed total omitted failures { name outcome message } } } rounds { checks { tests { passed failures { message } } } }
} } }`;
const MATRIX =
  'matrix(rows: ["variant"], measure: "tests") { cells { rate counts { accepted } warnings { code } } }';

test('results for each test reach the API, the report and the exports, and hidden output reaches only a full token', async () => {
  const agent = `${ASK} >/dev/null; echo "module.exports = $((TRIALFARM_ROUND + 1));" >done.js`;
  const variants = { alone: {}, shown: { feedbackTurns: 1, feedbackOutput: true } };
  const id = await farm.submit(experiment([steps], { agents: { a: shell(agent) }, variants, decisions }));
  const { shown: evidence } = byKey(await farm.finish(id), 'variant');
  const results = await farm.experiment(id, `${TRIALS} ${MATRIX} decisions { outcome }`);
  const { alone, shown } = byKey(results.trials.nodes, 'variant');
  expect(alone.attempts[0]).toMatchObject({
    tests: { passed: 2, total: 4 },
    testCredit: { toFix: 3, fixed: 1, broken: 0 },
  });
  expect(shown.attempts[0]).toMatchObject({
    feedbackOutput: true,
    findings: [],
    checks: [
      { tests: { passed: 3, failures: [{ name: 'step 4', message: expect.stringContaining(SECRET) }] } },
    ],
    rounds: [{ checks: [{ tests: { passed: 2 } }] }, { checks: [{ tests: { passed: 3 } }] }],
  });
  expect((await wireOf(evidence.attempts[0]))[1].request).toContain(`${SECRET} the rest`);
  expect(await download(evidence.attempts[0], 'rounds.json')).toContain(SECRET);
  expect(results).toMatchObject({
    decisions: [{ outcome: 'MET' }],
    matrix: {
      cells: [
        { rate: 1 / 3, counts: { accepted: 0 }, warnings: [] },
        { rate: 2 / 3, warnings: [{ code: 'SCORER_GUIDED' }, { code: 'TEST_OUTPUT_SHOWN' }] },
      ],
    },
  });
  expect((await farm.cli(['watch', '--trial', shown.id])).stderr).toMatch(
    /failed: step 4\n.*Tests passed: 3 of 4\. Partial credit: 66\.7%/s,
  );

  const { token, readOnlyToken } = farm.settings;
  const get = async (path, bearer) =>
    (
      await fetch(`${farm.addresses.reportsUrl}/${id}${path}`, {
        headers: { authorization: `Bearer ${bearer}` },
      })
    ).text();
  for (const path of ['', '/results.csv', '/results.jsonl']) {
    expect(await get(path, token), path).toContain(SECRET);
    expect(await get(path, readOnlyToken), path).not.toMatch(/only the hidden|step 4/);
  }
  expect(await get('?transcripts=false', token)).not.toContain(SECRET);
  const { data } = await farm.post(`{ experiment(id: "${id}") { ${TRIALS} } }`, {}, readOnlyToken);
  const limited = byKey(data.experiment.trials.nodes, 'variant');
  expect(JSON.stringify(limited)).not.toMatch(/only the hidden|step 4|tests\.json/);
  expect(limited.shown.attempts[0]).toMatchObject({
    artifacts: [],
    checks: [{ tests: { passed: 3, omitted: 1 } }],
  });
  expect(limited.alone.attempts[0].artifacts).toContainEqual({ name: 'wire.jsonl' });

  // As an earlier version stored it.
  await farm.sql(
    `SET session_replication_role = replica; DELETE FROM "TestResults"; UPDATE "Grading" SET tests = NULL, "testCredit" = NULL`,
  );
  const { trial } = await farm.graphql(
    `{ trial(id: "${alone.id}") { attempts { tests { total } testCredit { share } checks { tests { total } } } } }`,
  );
  expect(trial.attempts).toEqual([{ tests: null, testCredit: null, checks: [{ tests: null }] }]);
  await farm.succeed('regrade', id);
  expect(await farm.experiment(id, `${TRIALS} ${MATRIX}`)).toEqual({
    trials: results.trials,
    matrix: { cells: expect.any(Array) },
  });

  await farm.succeed('verify', id);
  await farm.succeed('export', id, '--out', 'bundle.tar.gz');
  const imported = (await farm.succeed('import', 'bundle.tar.gz')).trim();
  const { cells } = (await farm.experiment(imported, MATRIX)).matrix;
  expect(cells.map(({ rate }) => rate).sort()).toEqual([1 / 3, 2 / 3]);
});
