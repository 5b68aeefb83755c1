import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync } from 'node:zlib';
import { Client } from 'minio';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { answer, startMockEngine } from './support/mock-engine.js';
import { SharedFarm } from './support/shared-farm.js';
import { ASK, experiment, shell, SOLVE } from './support/specs.js';

const farm = new SharedFarm();
const mock = await startMockEngine((_, response) => answer(response, '<script>alert(1)</script>\x1b[2J'));
const spec = experiment(['one', 'two'], {
  agents: { idle: shell(ASK), solves: shell(`${ASK} && ${SOLVE}`) },
  decisions: [{ name: 'd', baseline: { agent: 'idle' }, candidate: { agent: 'solves' }, minLowerBound: 0 }],
});
const json = async (...args) => JSON.parse(await farm.succeed(...args, '--json'));
const read = (path) => readFileSync(join(farm.folder, path), 'utf8');
let id, trials, withoutFarm;

beforeAll(async () => {
  farm.write({ 'spec.yaml': JSON.stringify(spec) });
  withoutFarm = (await farm.cli(['plan', 'spec.yaml'], { TRIALFARM_HOME: join(farm.folder, 'empty') }))
    .stdout;
  await farm.up({ engines: { mock: { kind: 'openai', url: mock.url } } });
  id = await farm.submit(spec);
  trials = await farm.finish(id);
  // All that follows comes from the ledger and the artifacts.
  process.kill(farm.pidOf('temporal'), 'SIGSTOP');
});
afterAll(async () => {
  process.kill(farm.pidOf('temporal'), 'SIGCONT');
  await farm.destroy().finally(mock.close);
});

test('`plan` sizes a spec without a farm, and with one takes its time from history, storing nothing', async () => {
  expect(withoutFarm).toMatch(/^4 trials[^]*not shown[^]*can never be met: it needs 10 tasks/);
  const plan = await json('plan', 'spec.yaml');
  expect(plan).toMatchObject({
    trials: 4,
    loads: 1,
    nodes: [{ name: 'main', trials: 4 }],
    timings: [{ measuredTrials: 4, sameTasks: true }],
  });
  const [{ ms }] = await farm.sql(
    'SELECT sum(GREATEST("wallMs", "prepareMs")) + (SELECT avg("loadMs") FROM "ModelLoad") AS ms FROM "AttemptEnd"',
  );
  expect(plan.expectedMs).toBeCloseTo(Number(ms), -1);
  expect(await farm.sql('SELECT id FROM "Experiment"')).toEqual([{ id }]);
});

test('80 passes, 10 fails and 10 errors keep their errors in every count, and in the pairs', async () => {
  const rows = Array.from(
    { length: 100 },
    (_, task) =>
      `t${task};org/new;${task < 80 ? 'PASS' : task < 90 ? 'FAIL' : ''}\r\nt${task};old;${task < 80}`,
  );
  farm.write({
    'runs.csv': `\ufeffMy runs\r\n\r\nTask;Model;Passed\r\n${rows.join('\r\n')}`,
    'rules.yaml':
      'decisions: [{ name: d, baseline: { model: old }, candidate: { model: org/new }, minUplift: 0 }]',
  });
  const imported = await json('import', 'runs.csv', '--map', 'accepted=passed', '--spec', 'rules.yaml');
  const { matrix, decisions } = await farm.experiment(
    imported.id,
    `matrix(rows: ["model"]) { cells { rate counts { planned accepted rejected errored } } }
     decisions { outcome registered comparison { difference validPairs invalid { task reason } warnings { code } } }`,
  );
  expect(matrix.cells[0]).toEqual({
    rate: 80 / 90,
    counts: { planned: 100, accepted: 80, rejected: 10, errored: 10 },
  });
  expect(decisions).toMatchObject([
    { outcome: 'MET', registered: false, comparison: { difference: 0, validPairs: 90 } },
  ]);
  expect(decisions[0].comparison.invalid).toEqual(
    Array.from({ length: 10 }, (_, task) => ({ task: `t9${task}`, reason: 'the candidate is ERRORED' })),
  );
  expect(decisions[0].comparison.warnings).toContainEqual({ code: 'IMPORTED' });
  expect(await farm.succeed('watch', imported.id)).toMatch(
    /80\/90 .* 10 [^]*accepted \/ \(accepted \+ rejected\)/,
  );
  expect(await json('verify', imported.id)).toMatchObject({ ok: true, counts: { errored: 10 } });
});

test('an import with a bad row stores nothing, and needs the full token', async () => {
  const before = await farm.sql('SELECT count(*) FROM "Trial"');
  const mutation = 'mutation ($content: String!) { importResults(file: "f.csv", content: $content) { id } }';
  const refusal = async (content, token) => (await farm.post(mutation, { content }, token)).errors[0].message;
  expect(await refusal('task,accepted\na,1\nb,2')).toMatch(/^f.csv: line 3: accepted is "2"/);
  expect(await refusal('task,accepted\na,1', farm.settings.readOnlyToken)).toContain('read-only');
  farm.write({ 'twice.csv': 'task,accepted\na,1\na,1' });
  expect(await farm.cli(['import', 'twice.csv'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('line 3: is a duplicate of line 2'),
  });
  expect(await farm.sql('SELECT count(*) FROM "Trial"')).toEqual(before);
});

test('an export can be imported, and compared with its source as a frozen baseline', async () => {
  farm.write({ 'out.csv': await farm.succeed('export', id) });
  const frozen = (await json('import', 'out.csv')).id;
  const { compare } = await farm.experiment(
    id,
    `compare(baselineExperiment: "${frozen}", baseline: { agent: "idle" }, candidate: { agent: "solves" }) { difference validPairs warnings { code } }`,
  );
  expect(compare).toMatchObject({
    difference: 1,
    validPairs: 2,
    warnings: expect.arrayContaining([{ code: 'IMPORTED' }]),
  });
  await farm.succeed('export', id, '--out', 'tables.md');
  expect(read('tables.md')).toContain('| solves | 2/2 | 100% | 0% to 100% | 2 | 0 | 0 |');
});

test('a bundle holds the spec under its hash, and every artifact', async () => {
  const { file } = await json('export', id, '--format', 'bundle');
  execFileSync('sh', ['-c', `tar xzf "${file}" && cd ${id} && sha256sum --check SHA256SUMS`], {
    cwd: farm.folder,
  });
  const { specHash } = await farm.experiment(id, 'specHash');
  expect([
    createHash('sha256')
      .update(read(`${id}/spec.json`))
      .digest('hex'),
    JSON.parse(read(`${id}/manifest.json`)).specHash,
  ]).toEqual([specHash, specHash]);
  for (const { sha256 } of trials.flatMap(({ attempts }) => attempts[0].artifacts))
    expect(read(`${id}/SHA256SUMS`)).toContain(`${sha256}  artifacts/${sha256}`);
});

test('the API serves the report that the command writes, to a browser with the token as its password', async () => {
  const html = readFileSync((await json('report', id)).file, 'utf8');
  expect(html).toContain('&lt;script>alert(1)&lt;/script>\\u001b[2J');
  expect(html).toContain('+42');
  expect(await farm.succeed('report', id, '--no-transcripts', '--out', '-')).not.toContain('alert(1)');

  const { reportsUrl, graphqlUrl } = await farm.status();
  const get = (url, password) =>
    fetch(url, { headers: { authorization: `Basic ${btoa(`me:${password}`)}` } });
  const { token, readOnlyToken } = farm.settings;
  expect(await (await get(`${reportsUrl}/${id}`, token)).text()).toBe(html);
  const withheld = await (await get(`${reportsUrl}/${id}`, readOnlyToken)).text();
  expect(withheld).toContain('Withheld from a read-only token');
  expect(withheld).not.toContain('it exited with code 1');
  expect(await (await get(reportsUrl, readOnlyToken)).text()).toContain(`href="/reports/${id}"`);
  expect((await get(`${reportsUrl}/${id}`, 'wrong')).headers.get('www-authenticate')).toMatch(/^Basic/);
  expect((await get(`${graphqlUrl}?query={nodes{name}}`, readOnlyToken)).status).toBe(401);
  expect(await farm.cli(['report', id, '--revision', '2'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('the newest is 1'),
  });
});

test('`verify` finds a changed artifact, a missing one, and a number that does not follow', async () => {
  expect(await json('verify', id)).toMatchObject({ ok: true, counts: { accepted: 2, rejected: 2 } });

  const { ports, minioPassword: secretKey } = farm.settings;
  const minio = new Client({
    endPoint: '127.0.0.1',
    port: ports.minio,
    useSSL: false,
    accessKey: 'trialfarm',
    secretKey,
  });
  const [changed, missing] = trials.map(({ attempts }) =>
    attempts[0].artifacts.find(({ name }) => name === 'wire.jsonl'),
  );
  await minio.putObject(
    'trialfarm',
    `artifacts/${changed.sha256}.br`,
    brotliCompressSync(Buffer.alloc(changed.bytes)),
  );
  await minio.removeObject('trialfarm', `artifacts/${missing.sha256}.br`);
  await farm.sql(
    `SET session_replication_role = replica; UPDATE "Score" SET status = 'ACCEPTED'; UPDATE "AttemptEnd" SET "promptTokens" = 7`,
  );

  const { code, stdout } = await farm.cli(['verify', id]);
  expect(code).toBe(1);
  for (const problem of [
    'does not match its checksum',
    'is missing',
    'stored as ACCEPTED, and works out as REJECTED',
    'gives 10 promptTokens, and the ledger has 7',
  ])
    expect(stdout).toContain(problem);
  farm.write({ 'kept.tar.gz': 'an earlier bundle' });
  expect(await farm.cli(['export', id, '--out', 'kept.tar.gz'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('does not match its checksum'),
  });
  expect(read('kept.tar.gz')).toBe('an earlier bundle');
  expect(await farm.succeed('report', id, '--out', '-')).toContain('Its artifacts could not be read');
});
