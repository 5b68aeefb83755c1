import pg from 'pg';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { until } from '#rig';
import { renderResults } from '../services/cli/src/results.js';
import { SharedFarm } from './support/shared-farm.js';
import { task } from './support/specs.js';

const farm = new SharedFarm();
const MODELS = ['a', 'b', 'c', 'd'];
const LINES = MODELS.flatMap((model, rank) =>
  Array.from(
    { length: 300 },
    (_, n) => `${model},t${n % 60},${1 + Math.floor(n / 60)},${Number((n * 7 + rank * n * n) % 11 < 6)},${n}`,
  ),
);
const RULE = { name: 'rule', baseline: { model: 'a' }, candidate: { model: 'b' }, minUplift: 0 };
const CELLS =
  'notes cells { row rate counts { accepted invalid } interval { low high } warnings { code message } }';
const COMPARED = 'difference interval { low high } warnings { message }';
const FAILURES = 'accepted groups { cause { title } trials tasks { name trials } examples }';
const ARMS = 'rows: ["model", "agent", "variant"]';
const KEPT = `matrix(${ARMS}) { ${CELLS} } decisions { summary comparison { ${COMPARED} } } failures { ${FAILURES} }`;
/** The same questions, put so that no kept answer fits them. */
const COMPUTED = `matrix(${ARMS}, where: {}) { ${CELLS} }
  decisions { summary comparison { ${COMPARED} examples { task } } } failures(agent: "default") { ${FAILURES} }`;
let id;

const waitForAnswers = (revision) =>
  until(
    'the answers are kept',
    async () => (await farm.sql('SELECT FROM "KeptAnswer" WHERE revision = $1', [revision]))[0],
  );

beforeAll(async () => {
  await farm.up({ engines: {} });
  const content = ['model,task,repetition,accepted,seconds', ...LINES].join('\n');
  const __args = { file: 'a.csv', content, spec: { decisions: [RULE] } };
  ({ id } = (await farm.client.mutation({ importResults: { __args, id: true } })).importResults);
});
afterAll(() => farm.destroy());

test('kept answers equal those that are worked out, before and after an amendment', async () => {
  const expectAlike = async () => {
    const kept = await farm.experiment(id, KEPT);
    expect(await farm.experiment(id, COMPUTED)).toMatchObject(kept);
    return kept;
  };
  const first = await expectAlike();
  await waitForAnswers(1);
  expect(await expectAlike()).toEqual(first);

  await farm.succeed('amend', 'void', `${id}/a/default/default/t0/1`, '--reason', 'Wrong.');
  const amended = await expectAlike();
  expect(amended.matrix.cells[0]).toMatchObject({
    counts: { invalid: 1 },
    warnings: [{}, { code: 'AMENDED' }],
  });
  await waitForAnswers(2);
  expect(await expectAlike()).toEqual(amended);
  expect(await farm.experiment(id, `matrix(${ARMS}, revision: 1) { ${CELLS} }`)).toEqual({
    matrix: first.matrix,
  });
});

test('a kept answer is served only under its stamp', async () => {
  const { matrix } = await farm.experiment(id, KEPT);
  await farm.sql(`UPDATE "KeptAnswer" SET content = replace(content, '"notes":[]', '"notes":["kept"]')`);
  expect((await farm.experiment(id, KEPT)).matrix.notes).toEqual(['kept']);
  await farm.sql(`UPDATE "KeptAnswer" SET stamp = 'earlier'`);
  expect((await farm.experiment(id, KEPT)).matrix).toEqual(matrix);
});

test('the text of a result asks for less than its JSON, and names the same contrasts', async () => {
  const ties = (args) =>
    farm.experiment(id, `ties${args} { first { model } second { model } tasks { name } }`);
  const { ties: all } = await ties('');
  const { ties: few } = await ties('(contrasts: 1)');
  expect(all.filter(({ tasks }) => tasks.length > 0).length).toBeGreaterThan(1);
  expect(few).toHaveLength(all.length);
  expect(few.filter(({ tasks }) => tasks.length > 0)).toHaveLength(1);
  await expect(ties('(contrasts: -1)')).rejects.toThrow(/contrasts/);

  const json = JSON.parse(await farm.succeed('show', id, '--json'));
  expect(json.byTask.cells).toHaveLength(240);
  expect((await farm.succeed('show', id)).trim()).toBe(renderResults(json).trim());
});

test('a large experiment is submitted and amended in a worker thread, which also passes on a refusal', async () => {
  const spec = {
    name: 'large',
    tasks: [task('t')],
    models: { m: { engine: 'absent', id: 'm' } },
    agents: { a: { kind: 'noop' } },
    preflight: { agents: 'skip', tasks: 'skip' },
    repetitions: 5000,
  };
  await expect(farm.submit({ ...spec, placement: 'each' })).rejects.toThrow(/none has the engine/);
  const large = await farm.submit(spec);
  await farm.succeed('amend', 'void', `${large}/m/a/default/t/1`, '--reason', 'Wrong.');
  await farm.client.mutation({ cancelExperiment: { __args: { id: large }, id: true } });
  await until('it has finished', async () => (await farm.experiment(large, 'finished')).finished);
  expect(await farm.experiment(large, 'counts { skipped invalid }')).toEqual({
    counts: { skipped: 4999, invalid: 1 },
  });
});

test('reports and searches that are stuck leave connections for a matrix and for the nodes', async () => {
  const blocker = new pg.Client(farm.addresses.database);
  await blocker.connect();
  await blocker.query('BEGIN; LOCK "SpeedSample", "TestResults"');
  const headers = { authorization: `Bearer ${farm.settings.token}` };
  const stuck = Array.from({ length: 12 }, () => [
    fetch(`${farm.addresses.api}/reports/${id}`, { headers }).then((response) => response.text()),
    farm.experiment(id, 'trials(first: 1) { nodes { id } }'),
  ]).flat();
  try {
    const waiting = `SELECT FROM pg_locks WHERE NOT granted AND relation = '"SpeedSample"'::regclass`;
    await until(
      'the reports have taken their connections',
      async () => (await farm.sql(waiting)).length >= 10,
    );
    const { matrix } = await farm.experiment(id, 'matrix(rows: ["model"]) { rows }');
    expect(matrix.rows.flat()).toEqual(MODELS);
    expect(await farm.node('main')).toMatchObject({ online: true });
  } finally {
    await blocker.end();
    await Promise.allSettled(stuck);
  }
});
