import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { buildSchema, findBreakingChanges } from 'graphql';
import { Client } from 'minio';
import { afterAll, describe, expect, test } from 'vitest';
import { builtFile, exec, packageRoot } from '#libs/host/system';
import { Farm, outline } from './support/farm.js';
import { decodeHistory, RELEASES, RESULTS } from './support/released.js';
import { experiment, task } from './support/specs.js';

Runtime.install({ logger: new DefaultLogger('ERROR') });
const schemaIn = (folder) => buildSchema(readFileSync(join(folder, 'schema.graphql'), 'utf8'));

async function expectResults(farm, results) {
  for (const [id, result] of Object.entries(results)) {
    expect(await farm.experiment(id, RESULTS)).toEqual(result);
    expect(await farm.experiment(id, 'verification { problems }')).toEqual({
      verification: { problems: [] },
    });
  }
}

describe.each(RELEASES)('what version $version stored', ({ folder }) => {
  const { token, unfinished, results } = JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8'));
  const farm = new Farm();
  const copy = new Farm();
  const backup = join(farm.folder, 'again');
  afterAll(() => Promise.all([copy.destroy(), farm.destroy()]));

  test('its queries still fit the schema', () => {
    expect(findBreakingChanges(schemaIn(folder), schemaIn(join(packageRoot, 'services/api')))).toEqual([]);
  });

  test("its workflows' histories replay", async () => {
    const stored = JSON.parse(gunzipSync(readFileSync(join(folder, 'histories.json.gz'))).toString());
    const histories = stored.map(({ workflowId, history }) => ({
      workflowId,
      history: decodeHistory(history),
    }));
    const outcomes = [];
    for await (const { workflowId, error } of Worker.runReplayHistories(
      { workflowBundle: { codePath: builtFile('workflows/bundle.js') } },
      histories,
    ))
      outcomes.push([workflowId, error]);
    expect(outcomes).toEqual(histories.map(({ workflowId }) => [workflowId, undefined]));
  });

  test('its ledger and artifacts open whole, and the attempt in its spool is scored without running again', async () => {
    await exec('tar', ['-xzf', join(folder, 'farm.tar.gz'), '-C', farm.folder]);
    await farm.succeed('restore', 'backup');
    cpSync(join(farm.folder, 'spool'), join(farm.home, 'nodes/main/spool'), { recursive: true });
    await farm.up({ engines: {} });
    await expectResults(farm, results);
    expect((await farm.finish(unfinished)).map(outline)).toEqual(['ACCEPTED: EXITED PASS']);
    expect((await farm.post('{ nodes { name } }', {}, token)).data).toEqual({ nodes: [{ name: 'main' }] });
    results[unfinished] = await farm.experiment(unfinished, RESULTS);
  });

  test('its trials are reused after a new grading, also by another grader and from a holdout', async () => {
    const { spec: stored } = await farm.experiment(Object.keys(results)[0], 'spec');
    const agents = { renamed: stored.agents.good };
    const reuse = async (spec) => {
      const [trial] = await farm.run({ ...spec, reuse: true });
      return [trial.status, trial.reusedFrom.split('/').slice(2).join('/')];
    };
    expect(await reuse(experiment(['flaky'], { agents }))).toEqual(['ACCEPTED', 'good/default/flaky/1']);
    const stricter = task('flaky', { 'hidden/expected.txt': '43\n', 'solution/answer.txt': '43\n' });
    expect(await reuse(experiment([stricter], { agents }))).toEqual(['REJECTED', 'good/default/flaky/1']);
    expect(await reuse({ ...experiment([], { agents }), tasks: ['sealed:kept'] })).toEqual([
      'ACCEPTED',
      expect.any(String),
    ]);
    await expectResults(farm, results);
  });

  // The rest is about today's backups, for which any one farm will do.
  if (folder !== RELEASES[0].folder) return;

  test('a backup of the running farm copies only what is new, and refuses a folder that is not its own', async () => {
    const first = JSON.parse(await farm.succeed('backup', backup, '--json'));
    const second = JSON.parse(await farm.succeed('backup', backup, '--json'));
    expect([first.copied, second.objects, second.damaged]).toEqual([first.objects, first.objects, []]);
    expect(second.copied).toBe(0);
    expect(await farm.cli(['backup', '.'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('holds other files'),
    });
    expect(await farm.cli(['restore', backup])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('A farm is running'),
    });
  });

  test('a damaged backup is refused before the home is touched, and the next backup mends it', async () => {
    const [{ sha256 }] = await farm.sql(
      `SELECT sha256 FROM "Artifact" WHERE name = 'settings.json' AND NOT sealed`,
    );
    writeFileSync(join(backup, 'blobs', sha256.slice(0, 2), sha256), 'rot');
    expect(await copy.cli(['restore', backup])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`damaged; it holds artifacts/${sha256}`),
    });
    expect(existsSync(copy.home)).toBe(false);
    await farm.succeed('backup', backup);
  });

  test('a backup keeps an object that the store has lost, and is not replaced by a ledger that has lost rows', async () => {
    const [{ sha256 }] = await farm.sql(
      `SELECT sha256 FROM "Artifact" WHERE name = 'settings.json' AND sealed`,
    );
    const access = { accessKey: 'trialfarm', secretKey: farm.settings.minioPassword };
    const store = new Client({
      endPoint: '127.0.0.1',
      port: farm.settings.ports.minio,
      useSSL: false,
      ...access,
    });
    const [wire] = await farm.sql(`SELECT sha256 FROM "Artifact" WHERE name = 'wire.jsonl' AND NOT sealed`);
    const key = `artifacts/${wire.sha256}.br`;
    const whole = await buffer(await store.getObject('trialfarm', key));
    await store.putObject('trialfarm', key, 'rot');
    const damagedIn = async (folder) =>
      JSON.parse((await farm.cli(['backup', folder, '--json'])).stdout).damaged;
    expect([await damagedIn('second'), await damagedIn('second')]).toEqual([[key], [key]]);
    await store.putObject('trialfarm', key, whole);
    expect(await damagedIn('second')).toEqual([]);

    await store.removeObject('trialfarm', `sealed/artifacts/${sha256}`);
    expect(await farm.cli(['backup', backup])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(`Missing from the store: sealed/artifacts/${sha256}`),
    });
    await farm.sql('SET session_replication_role = replica; DELETE FROM "Finding"; DELETE FROM "Score"');
    expect(await farm.cli(['backup', backup])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('and the farm only 0'),
    });
  });

  test('restored onto external Postgres, S3 and Temporal, it verifies and gives the same matrices', async () => {
    await farm.sql('CREATE DATABASE other');
    const { database, minio } = farm.addresses;
    const external = {
      TRIALFARM_DATABASE_URL: database.replace(/postgres$/, 'other'),
      ...Object.fromEntries(
        Object.entries(farm.storeVariables).filter(([name]) => name.includes('TEMPORAL')),
      ),
      TRIALFARM_S3_URL: minio,
      TRIALFARM_S3_BUCKET: 'other',
      TRIALFARM_S3_ACCESS_KEY: 'trialfarm',
      TRIALFARM_S3_SECRET_KEY: farm.settings.minioPassword,
    };
    expect(await copy.cli(['restore', backup], external)).toMatchObject({ code: 0 });
    expect(await copy.cli(['restore', backup])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('has data of its own'),
    });
    rmSync(backup, { recursive: true });
    await copy.succeed('up', '--no-node');
    expect((await copy.status()).services.map(({ name }) => name)).toEqual(['controller', 'api']);
    expect(readdirSync(copy.home)).not.toContain('postgres');
    await expectResults(copy, results);
    await copy.succeed('verify', unfinished);
    // The sequences go on from where they were.
    copy.write({ 'runs.csv': 'task,accepted\nnew,1\n' });
    await copy.succeed('import', 'runs.csv');
  });
});
