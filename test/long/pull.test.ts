import { hash, randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { openConnection } from '#workflows/client';
import { PIECE_BYTES } from '#libs/core/protocol';
import { cacheFolder, removeFolder } from '#libs/host/system';
import { until } from '#rig';
import { byKey, download, Farm, outline } from '../support/farm.js';
import { startHub } from '../support/hub.js';
import { startMockEngine } from '../support/mock-engine.js';
import { ASK, experiment, shell, SOLVE } from '../support/specs.js';

const [FARM_TOKEN, USER_TOKEN] = ['hf_ofTheFarm', 'hf_ofTheUser'];
const hub = await startHub({ tokens: [FARM_TOKEN] });
const mock = await startMockEngine();
const farm = new Farm({ HF_ENDPOINT: hub.url, HF_TOKEN: FARM_TOKEN });
const NO_SETTINGS = { HF_ENDPOINT: '', HF_TOKEN: '' };

/** The scripted engine takes any weights as its script. */
const script = (text) =>
  JSON.stringify({ conversations: [{ replies: [{ text: `${text} ${farm.folder}` }] }] });
const listed = async () => JSON.parse(await farm.succeed('model', 'list', '--json'));
const pull = (id, env = NO_SETTINGS) => farm.cli(['model', 'pull', id, '--json'], env);
const pulls = async () => byKey((await farm.graphql('{ pulls { id state bytes } }')).pulls, 'id');
const specOf = (models, more = {}) =>
  experiment(['t'], {
    models,
    agents: { a: shell(`env; ${ASK}; ${SOLVE}`) },
    preflight: { agents: 'skip' },
    ...more,
  });

beforeAll(async () => {
  await hub.publish('o/small', {
    's-Q4_K_M.gguf': script('four'),
    's-Q8_0.gguf': script('eight'),
    's-F16.gguf': script('half'),
  });
  await hub.publish('o/gated', { 'g-Q4_0.gguf': script('gated') }, { gated: true, readers: [USER_TOKEN] });
  await farm.up({ engines: { scripted: { kind: 'scripted' }, hosted: { kind: 'openai', url: mock.url } } });
});
afterAll(async () => {
  for (const model of await listed()) await removeFolder(join(cacheFolder(), 'weights', model.hash));
  await Promise.all([farm.destroy(), hub.close(), mock.close()]);
});

test('a plan says what it would download, and reads only the headers', async () => {
  const models = {
    m: { engine: 'scripted', id: 'hf:o/small:Q4_K_M' },
    g: { engine: 'scripted', id: 'hf:o/gated:Q4_0' },
  };
  farm.write({ 'plan.yaml': JSON.stringify(specOf(models)) });
  const shown = await farm.succeed('plan', 'plan.yaml');
  expect(shown).toContain('Submission first downloads from Hugging Face:\n  hf:o/small:Q4_K_M, 1 KiB\n');
  expect(shown).toContain('hf:o/gated:Q4_0 could not be pulled now: o/gated is gated');
  // This file is shorter than one read of a header.
  expect(hub.sentBytes).toBe(script('four').length);
  expect(await listed()).toEqual([]);
  hub.sentBytes = 0;
});

test('an id that names no one model is refused with the choice, by the command and at submission', async () => {
  const { code, stderr } = await pull('hf.co/o/small');
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(/\n {2}Q8_0 +1 KiB/) });
  const submit = (id) => farm.submit(specOf({ m: { engine: 'scripted', id } }));
  await expect(submit('hf:o/small:Q4_K')).rejects.toThrow(/o\/small has no Q4_K\.[^]*Q4_K_M/);
  await expect(submit('hf:small')).rejects.toThrow(/expected hf:OWNER\/REPO:QUANT/);
});

test("a hosted engine's own hf: name is not pulled", async () => {
  const before = hub.requests.length;
  farm.write({ 'hosted.yaml': JSON.stringify(specOf({ m: { engine: 'hosted', id: 'hf:o/hosted:fast' } })) });
  await farm.succeed('cancel', (await farm.succeed('submit', 'hosted.yaml')).trim());
  expect(hub.requests).toHaveLength(before);
});

test('through the API alone, a sweep, a node and an auxiliary get their weights, and the hash is frozen', async () => {
  const auxiliary = { id: 'hf:o/small:f16' };
  const id = await farm.submit(
    specOf({
      swept: { engine: 'scripted', sweep: { id: ['hf:o/small:Q4_K_M', 'hf:o/small:Q8_0'] } },
      here: { engine: 'scripted', id: 'elsewhere', perNode: { main: { id: 'hf:O/Small:q8_0', auxiliary } } },
    }),
  );
  const trials = await farm.finish(id);
  expect(trials.map(outline)).toEqual(Array(3).fill(expect.stringMatching(/^ACCEPTED: EXITED PASS/)));
  expect(await download(byKey(trials, 'model').here.attempts[0], 'wire.jsonl')).toContain('eight');
  expect(hub.sentBytes).toBe(['four', 'eight', 'half'].map(script).join('').length);
  const models = await listed();
  expect(models).toHaveLength(3);
  expect(models.flatMap(({ warmOn }) => warmOn)).toContain('main');
  const { spec } = await farm.experiment(id, 'spec');
  expect(spec.weights['hf:o/small:Q4_K_M'].hash).toBe(byKey(models, 'id')['hf:o/small:Q4_K_M'].hash);
});

test('an id that the farm has needs no hub, and only a pull takes a newer revision', async () => {
  const name = 'hf:o/small:Q4_K_M';
  const old = byKey(await listed(), 'id')[name];
  const revision = await hub.publish('o/small', { 's-Q4_K_M.gguf': script('mended') });
  const before = hub.requests.length;
  farm.write({ 'again.yaml': JSON.stringify(specOf({ m: { engine: 'nowhere', id: name } })) });
  const id = (await farm.succeed('submit', 'again.yaml')).trim();
  await farm.succeed('cancel', id);
  expect(hub.requests).toHaveLength(before);

  hub.refusals.push({ status: 429, headers: { 'retry-after': '300' } });
  expect(JSON.parse((await pull(name)).stdout)).toMatchObject({
    hash: old.hash,
    message: expect.stringMatching(/too many/),
  });
  expect(JSON.parse((await pull(name)).stdout)).toMatchObject({
    replaces: old.hash,
    revision,
    source: `${hub.url}/o/small`,
  });
  expect(JSON.parse((await pull(name)).stdout)).toMatchObject({ replaces: null, downloadedBytes: 0 });
  expect((await farm.experiment(id, 'spec')).spec.weights[name].hash).toBe(old.hash);
  expect(await farm.succeed('model', 'list')).toMatch(
    new RegExp(`${name} .* 1 KiB .* at ${revision.slice(0, 7)}`),
  );
});

test('a split model outlasts a cancel and a crash of the API, and two pulls share one download', async () => {
  const parts = [randomBytes(2 * PIECE_BYTES + 500), randomBytes(300)];
  await hub.publish(
    'o/big',
    Object.fromEntries(parts.map((part, at) => [`Q6_K/b-0000${at + 1}-of-00002.gguf`, part])),
  );
  const stall = () => hub.mishaps.push({ holdAfter: PIECE_BYTES + 100, until: new Promise(() => undefined) });
  const untilStored = (pieces) =>
    until(
      `${pieces} are stored`,
      async () => (await farm.sql('SELECT * FROM "PartialDownload"'))[0]?.pieces.length === pieces,
    );
  hub.sentBytes = 0;

  stall();
  await farm.graphql('mutation { pullModel(id: "o/big:Q6_K") { state } }');
  await untilStored(1);
  expect(await farm.succeed('model', 'pull', 'o/big:q6_k', '--cancel')).toMatch(/^Stopped/);
  expect((await pulls())['hf:o/big:Q6_K'].state).toBe('CANCELLED');

  stall();
  const following = pull('o/big:Q6_K');
  await untilStored(2);
  const second = await farm.graphql('mutation { pullModel(id: "o/big:q6_k") { id state } }');
  expect(second.pullModel).toEqual({ id: 'hf:o/big:Q6_K', state: 'RUNNING' });
  await farm.kill('api');
  expect(JSON.parse((await following).stdout).files.map(({ sha256 }) => sha256)).toEqual(
    parts.map((part) => hash('sha256', part)),
  );
  expect(hub.sentBytes).toBe(parts[0].length + parts[1].length + 2 * 100);
  expect(await farm.sql('SELECT * FROM "PartialDownload"')).toEqual([]);
});

test("the farm's token goes to no other hub, and a reader cannot name one", async () => {
  const other = await startHub();
  onTestFinished(other.close);
  await other.publish('o/other', { 'x-Q4_0.gguf': script('other') });
  const spec = specOf({ m: { engine: 'scripted', id: 'hf:o/other:Q4_0' } });
  const plan =
    'query ($spec: JSON!, $hub: HubAccess) { plan(spec: $spec, hub: $hub) { downloads { bytes } } }';
  const { data } = await farm.post(plan, { spec, hub: { endpoint: other.url } }, farm.settings.readOnlyToken);
  expect(data.plan.downloads).toEqual([{ bytes: null }]);
  expect(hub.requests.at(-1).authorization).toBeUndefined();
  expect(other.requests).toEqual([]);
  expect((await pull('o/other:Q4_0', { HF_ENDPOINT: other.url, HF_TOKEN: '' })).code).toBe(0);
  expect(other.requests.filter(({ authorization }) => authorization)).toEqual([]);
});

test("a gated model runs with the shell's token, which is then found nowhere", async () => {
  const refused = await pull('o/gated:Q4_0');
  expect(refused.stderr).toContain(`Ask for access at ${hub.url}/o/gated`);
  farm.write({ 'gated.yaml': JSON.stringify(specOf({ m: { engine: 'scripted', id: 'hf:o/gated:Q4_0' } })) });
  const remotely = {
    TRIALFARM_URL: farm.addresses.api,
    TRIALFARM_TOKEN: farm.settings.token,
    TRIALFARM_HOME: join(farm.folder, 'none'),
  };
  const ran = await farm.cli(['submit', 'gated.yaml'], { HF_TOKEN: USER_TOKEN, ...remotely });
  const [trial] = await farm.finish(ran.stdout.trim());
  expect(outline(trial)).toMatch(/^ACCEPTED/);

  const [attempt] = trial.attempts;
  const tables = await farm.sql(
    `SELECT quote_ident(tablename) AS name FROM pg_tables WHERE schemaname = 'public'`,
  );
  const temporal = openConnection(farm.temporal);
  onTestFinished(() => temporal.close());
  const { executions } = await temporal.workflowService.listWorkflowExecutions({ namespace: 'default' });
  const historyOf = async ({ execution }) => {
    const { history } = await temporal.workflowService.getWorkflowExecutionHistory({
      namespace: 'default',
      execution,
    });
    return Buffer.from(history.constructor.encode(history).finish()).toString();
  };
  const logs = join(farm.home, 'logs');
  const places = {
    commands: [refused.stderr, ran.stderr],
    ledger: await Promise.all(
      tables.map(async ({ name }) => JSON.stringify(await farm.sql(`SELECT t::text FROM ${name} t`))),
    ),
    histories: await Promise.all(executions.map(historyOf)),
    logs: readdirSync(logs).map((name) => readFileSync(join(logs, name), 'utf8')),
    artifacts: await Promise.all(attempt.artifacts.map(({ name }) => download(attempt, name))),
    engine: [readFileSync(`/proc/${farm.enginePid()}/environ`, 'utf8')],
    'file server': [JSON.stringify(hub.requests.filter(({ server }) => server === 'files'))],
  };
  expect(places.histories.join()).toContain(ran.stdout.trim());
  expect(places.artifacts.join()).toContain('TRIALFARM_MODEL=hf:o/gated:Q4_0');
  for (const [place, texts] of Object.entries(places))
    expect(/hf_ofThe/.test(texts.join()), place).toBe(false);
});
