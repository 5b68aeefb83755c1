import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildClientSchema, getIntrospectionQuery, lexicographicSortSchema, printSchema } from 'graphql';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { NodeClient, UserClient } from '#libs/client/http';
import { packageRoot } from '#libs/host/system';
import { CLI } from '#rig';
import { download, outline } from './support/farm.js';
import { startMockEngine } from './support/mock-engine.js';
import { SharedFarm } from './support/shared-farm.js';
import { ASK, experiment, shell, SOLVE, task } from './support/specs.js';

const farm = new SharedFarm();
const mock = await startMockEngine();
const engines = { mock: { kind: 'openai', url: mock.url } };
const SUBMIT =
  'mutation ($spec: JSON!, $requestId: String) { submitExperiment(spec: $spec, requestId: $requestId) { id specHash } }';

beforeAll(() => farm.up({ engines }));
afterAll(() => farm.destroy().finally(mock.close));

async function stored() {
  return farm.sql(
    'SELECT (SELECT count(*) FROM "Experiment") AS experiments, (SELECT count(*) FROM "TaskVersion") AS tasks',
  );
}

describe('results', () => {
  let id;
  beforeAll(async () => {
    const tagged = task('b', {
      'task.yaml': 'tags: [odd]\nchecks: [{ name: answer, run: cmp answer.txt expected.txt }]',
    });
    const agents = { good: shell(`${ASK} && ${SOLVE}`), bad: shell(ASK) };
    const variants = { tdd: { promptSuffix: 'Tests first.', labels: { style: 'strict' } } };
    const tiers = [
      { name: 'reliable', atLeast: '2/2' },
      { name: 'fails', atLeast: 0 },
    ];
    id = await farm.submit(experiment(['a', tagged], { agents, variants, tiers }));
    await farm.finish(id);
  });

  test('every artifact downloads without a token and matches its checksum, and a changed address is refused', async () => {
    const [
      {
        attempts: [attempt],
        id: trialId,
        agent,
      },
    ] = await farm.trials(id);
    expect(trialId).toBe(`${id}/m/${agent}/tdd/a/1`);
    expect(attempt.artifacts.map(({ name }) => name).sort()).toEqual([
      ...[
        'changes.json',
        'checks/answer/stderr.log',
        'checks/answer/stdout.log',
        'closing.txt',
        'commands.json',
        'diff.patch',
        'git.json',
        'rounds.json',
        'settings.json',
      ],
      ...['stderr.log', 'stdout.log', 'telemetry.jsonl', 'wire.jsonl', 'workspace.tar.gz'],
    ]);
    for (const { name } of attempt.artifacts) await download(attempt, name);
    expect(await download(attempt, 'wire.jsonl')).toContain('a\\\\n\\\\nTests first.');
    const first = attempt.artifacts[0];
    const second = attempt.artifacts.at(-1);
    expect((await fetch(first.url.replace(first.sha256, second.sha256))).status).toBe(403);
    expect((await fetch(first.url.replace(/expires=\d/, 'expires=9'))).status).toBe(403);
  });

  test('a matrix has counts, rates, intervals and tiers for any factors', async () => {
    const { byAgent, byTag } = await farm.experiment(
      id,
      `byAgent: matrix(rows: ["agent"], columns: ["style"]) { rows columns cells { rate interval { low high } wilson { low high } tier warnings { code } } }
       byTag: matrix(rows: ["tag", "node"]) { cells { row column counts { planned accepted } } }`,
    );
    const whole = { interval: { low: 0, high: 1 }, warnings: [] };
    expect(byAgent).toEqual({
      rows: [['good'], ['bad']],
      columns: [['strict']],
      cells: [
        { rate: 1, wilson: { low: expect.closeTo(0.3424, 4), high: 1 }, tier: 'reliable', ...whole },
        { rate: 0, wilson: { low: 0, high: expect.closeTo(0.6576, 4) }, tier: 'fails', ...whole },
      ],
    });
    expect(byTag.cells.map(({ row }) => row)).toEqual([
      ['(none)', 'main'],
      ['odd', 'main'],
    ]);
    await expect(farm.experiment(id, 'matrix(rows: ["modle"]) { rows }')).rejects.toThrow(
      /the nearest is \W+model/,
    );
  });

  test('trials come in pages, and by status', async () => {
    const all = (await farm.trials(id)).map((trial) => trial.id);
    const page = async (args) =>
      (await farm.experiment(id, `trials(${args}) { nodes { id } pageInfo { hasNextPage endCursor } }`))
        .trials;
    const first = await page('first: 3');
    const second = await page(`first: 3, after: "${first.pageInfo.endCursor}"`);
    expect([...first.nodes, ...second.nodes].map((trial) => trial.id)).toEqual(all);
    expect([first.pageInfo.hasNextPage, second.pageInfo.hasNextPage]).toEqual([true, false]);
    expect((await page('status: ACCEPTED')).nodes.map((trial) => trial.id)).toEqual(
      all.filter((trial) => trial.includes('/good/')),
    );
    await expect(page('first: 1001')).rejects.toThrow(/from 0 to 1000/);
    expect(
      await farm.graphql(`{ trial(id: "${all[0]}") { task } none: trial(id: "\\u0000") { task } }`),
    ).toEqual({ trial: { task: 'a' }, none: null });
  });

  test('the database itself refuses to change or remove a result, or to score a trial twice', async () => {
    const working = [
      'OpenExperiment',
      'OpenTrial',
      'OpenSpeedJob',
      'PartialDownload',
      'Pace',
      'ScoreCount',
      'PackedRows',
      'KeptAnswer',
      'Node',
      'AccessToken',
      'SignIn',
      '_prisma_migrations',
    ];
    const tables = await farm.sql(
      `SELECT table_name AS name, min(column_name) AS key FROM information_schema.columns
      WHERE table_schema = 'public' AND table_name <> ALL($1) GROUP BY 1`,
      [working],
    );
    expect(tables.length).toBeGreaterThan(10);
    for (const { name, key } of tables) {
      for (const change of [
        `UPDATE "${name}" SET "${key}" = "${key}"`,
        `DELETE FROM "${name}"`,
        `TRUNCATE "${name}" CASCADE`,
      ]) {
        await expect(farm.sql(change), change).rejects.toThrow(/insert-only/);
      }
    }
    await expect(farm.sql('INSERT INTO "Score" SELECT * FROM "Score" LIMIT 1')).rejects.toThrow(
      /duplicate key/,
    );
  });

  test("a node's token opens only what its role needs", async () => {
    const url = farm.addresses.api;
    const token = await new UserClient({ url, token: farm.settings.token }).enrol({
      name: 'runner-only',
      roles: ['run'],
    });
    const node = new NodeClient({ url, token });
    const [
      {
        attempts: [attempt],
      },
    ] = await farm.trials(id);
    await expect(node.downloadTask({ hash: 'any' }, 'whole', '/dev/null')).rejects.toThrow(
      /does not have the grade role/,
    );
    await expect(node.order(attempt.id)).rejects.toThrow(/belongs to another node/);
    expect((await farm.post('{ nodes { name } }', {}, token)).status).toBe(403);
    const headers = { authorization: `Bearer ${farm.settings.token}` };
    const forged = await fetch(`${url}/uploads/${attempt.artifacts[0].sha256}`, {
      method: 'PUT',
      headers,
      body: 'forged',
    });
    expect(forged.status).toBe(400);
    await download(attempt, attempt.artifacts[0].name);
  });
});

describe('access', () => {
  test('nothing but the explorer page is served without a token', async () => {
    expect((await farm.post('{ __typename }', {}, 'wrong')).status).toBe(401);
    expect((await fetch(farm.addresses.metricsUrl)).status).toBe(401);
    expect((await fetch(`${farm.addresses.graphqlUrl}?query={__typename}`)).status).toBe(401);
    const page = await (await fetch(farm.addresses.graphqlUrl, { headers: { accept: 'text/html' } })).text();
    expect(page).toContain('<title>Trialfarm</title>');
    expect(page).not.toMatch(/<(script|link)[^>]+(src|href)="https?:/);
    const metrics = await fetch(farm.addresses.metricsUrl, {
      headers: { authorization: `Bearer ${farm.settings.readOnlyToken}` },
    });
    expect(await metrics.text()).toContain('trialfarm_nodes_online 1');
  });

  test('the read-only token reads, and changes nothing', async () => {
    const { readOnlyToken } = farm.settings;
    expect((await farm.post('{ nodes { name } }', {}, readOnlyToken)).data.nodes).toContainEqual({
      name: 'main',
    });
    for (const mutation of [
      'submitExperiment(spec: {})',
      ...['pause', 'resume', 'cancel'].map((verb) => `${verb}Experiment(id: "x")`),
    ]) {
      expect(
        (await farm.post(`mutation { ${mutation} { id } }`, {}, readOnlyToken)).errors[0].extensions.code,
      ).toBe('FORBIDDEN');
    }
    const viewer = new UserClient({ url: farm.addresses.api, token: readOnlyToken });
    await expect(viewer.enrol({ name: 'x', roles: ['grade'] })).rejects.toThrow(/read-only/);
    await expect(viewer.pushTask('x', CLI)).rejects.toThrow(/read-only/);
  });

  test('the checked-in schema is the served one', async () => {
    const served = printSchema(
      lexicographicSortSchema(buildClientSchema(await farm.graphql(getIntrospectionQuery()))),
    );
    await expect(`${served}\n`).toMatchFileSnapshot(join(packageRoot, 'services/api/schema.graphql'));
  });
});

describe('submission', () => {
  test('a bad spec gets all its problems at once, and stores nothing', async () => {
    const before = await stored();
    const broken = task('broken', { 'task.yaml': 'checks: [{ name: x, rn: y }]', '../escape': '' });
    const spec = experiment(['sound-but-new', broken], { repetitons: 2, limits: { wall: 20 } });
    spec.tasks.push('never-pushed');
    const { errors } = await farm.post(SUBMIT, { spec });
    expect(errors[0].extensions.code).toBe('BAD_USER_INPUT');
    expect(errors[0].message.split('\n').sort()).toEqual([
      'broken/task.yaml: checks[0].rn: unknown key; the nearest valid key is "run"',
      'broken/task.yaml: checks[0].run: is required',
      'broken: files: "../escape" is not a relative path inside the folder',
      'spec: limits.wall: expected a time with a unit, such as 90s, 20m or 1h30m',
      'spec: repetitons: unknown key; the nearest valid key is "repetitions"',
      'spec: tasks[2]: no task named "never-pushed" has been pushed; use `trialfarm task push`, or give it inline',
    ]);
    expect(await stored()).toEqual(before);
  });

  test('the command exits 2 on bad input or usage, and uploads nothing', async () => {
    const before = await stored();
    farm.write({
      'tasks/empty/repo/a': '',
      'bad.yaml': JSON.stringify({ ...experiment([]), tasks: [task('new'), 'tasks/*', 'gone'] }),
    });
    const { code, stdout, stderr } = await farm.cli(['submit', 'bad.yaml', '--json']);
    expect(code).toBe(2);
    expect(stderr).toContain(
      'tasks/empty/task.yaml: no such file\ntasks/empty/prompt.md: no such file\nbad.yaml: tasks[2]: no folder matches',
    );
    expect(JSON.parse(stdout).error).toBe(stderr.trim());
    expect(await stored()).toEqual(before);
    for (const args of [
      ['submit'],
      ['frobnicate'],
      ['watch', 'nothing'],
      ['pause', 'nothing'],
      ['up', '--config', 'bad.yaml'],
    ]) {
      expect((await farm.cli(args)).code, args.join(' ')).toBe(2);
    }
  });

  test('input past a limit is refused', async () => {
    expect(
      (await farm.post(SUBMIT, { spec: experiment(['t'], { repetitions: 1e9 }) })).errors[0].message,
    ).toContain('the limit is 200000');
    expect((await farm.post(SUBMIT, { spec: 'x'.repeat(17 * 1024 ** 2) })).status).toBe(413);
    const admin = new UserClient({ url: farm.addresses.api, token: farm.settings.token });
    await expect(admin.pushTask('junk', CLI)).rejects.toThrow(/junk: it is not a whole .tar.gz archive/);
  });

  test('a requestId gives one experiment, and a pushed task has the hash of the same task inline', async () => {
    farm.write(
      Object.fromEntries(
        Object.entries(task('pushed').files).map(([path, text]) => [`pushed/${path}`, text]),
      ),
    );
    await farm.succeed('task', 'push', 'pushed');
    const inline = experiment(['pushed']);
    const byName = { spec: { ...inline, tasks: ['pushed'] }, requestId: 'once' };
    const answers = await Promise.all(
      [byName, byName, { spec: inline }].map((variables) => farm.graphql(SUBMIT, variables)),
    );
    const [first, repeated, other] = answers.map(({ submitExperiment }) => submitExperiment);
    expect(repeated).toEqual(first);
    expect(other).toEqual({ id: expect.not.stringContaining(first.id), specHash: first.specHash });
    for (const { id } of [first, other])
      expect((await farm.finish(id)).map(outline)).toEqual(['ACCEPTED: EXITED PASS']);
  });

  test("the docs' curl example runs", async () => {
    const [, script] = /```sh\n(curl [^]*?submitExperiment[^]*?)```/.exec(
      readFileSync(join(packageRoot, 'docs/guides/use-the-api.md'), 'utf8'),
    );
    const { query, variables } = JSON.parse(script.slice(script.indexOf('\n{'), script.lastIndexOf('}') + 1));
    variables.spec.models = experiment([]).models;
    const { id } = (await farm.graphql(query, variables)).submitExperiment;
    expect((await farm.finish(id)).map(({ agent, status }) => `${agent} ${status}`).sort()).toEqual([
      'noop REJECTED',
      'reference ACCEPTED',
    ]);
  });
});
