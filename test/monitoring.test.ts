import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { createClient } from '#libs/client/sdk';
import { exec, packageRoot } from '#libs/host/system';
import { CLI, until } from '#rig';
import { download } from './support/farm.js';
import { writeGrafanaStandIn } from './support/grafana.js';
import { event, holdAt, sendJson, startMockEngine } from './support/mock-engine.js';
import { findPromtool } from './support/promtool.js';
import { RELEASES } from './support/released.js';
import { SharedFarm } from './support/shared-farm.js';
import { ASK, experiment, shell, SOLVE } from './support/specs.js';

const CARD = 'host/sys/class/drm/card0/device';
const farm = new SharedFarm();
const mock = await startMockEngine(async ({ prompt }, response) => {
  if (prompt === 'flaky' && mock.asked('flaky').length === 1) return sendJson(response, 503, {});
  response
    .writeHead(200, { 'content-type': 'text/event-stream' })
    .write(event({ choices: [{ delta: { content: 'ok' } }] }));
  await sleep(50);
  const usage = { prompt_tokens: 10, completion_tokens: 2 };
  response.end(`${event({ choices: [{ delta: {}, finish_reason: 'stop' }], usage })}data: [DONE]\n\n`);
});
const promtool = await findPromtool();

beforeAll(async () => {
  farm.write({
    'host/proc/meminfo':
      'MemTotal: 32000000 kB\nMemAvailable: 20000000 kB\nSwapTotal: 0 kB\nSwapFree: 0 kB\n',
    [`${CARD}/mem_info_vram_total`]: '24000000000',
    [`${CARD}/mem_info_vram_used`]: '9000000000',
    [`${CARD}/gpu_busy_percent`]: '80',
    [`${CARD}/hwmon/hwmon0/power1_average`]: '250000000',
  });
  Object.assign(farm.env, {
    TRIALFARM_HOST_ROOT: join(farm.folder, 'host'),
    TRIALFARM_GRAFANA_BIN: writeGrafanaStandIn(join(farm.folder, 'grafana')),
  });
  await farm.up({ engines: { mock: { kind: 'openai', url: mock.url } } }, '--grafana');
});
afterAll(() => farm.destroy().finally(mock.close));

function callPrometheus(path, headers = {}) {
  const authorization = `Basic ${btoa(`trialfarm:${farm.settings.readOnlyToken}`)}`;
  return fetch(farm.addresses.prometheusUrl + path, { headers: { authorization, ...headers } });
}

async function ask(query) {
  const answer = await (await callPrometheus(`/api/v1/query?${new URLSearchParams({ query })}`)).json();
  if (answer.error) throw new Error(`${query}: ${answer.error}`);
  return answer.data.result;
}

async function scrape() {
  return (
    await fetch(farm.addresses.metricsUrl, {
      headers: { authorization: `Bearer ${farm.settings.readOnlyToken}` },
    })
  ).text();
}

function subscribe(id, after) {
  const client = createClient({ url: farm.addresses.api, token: farm.settings.token });
  return client.subscription({
    trialOutput: { __args: { id, after }, stream: true, text: true, cursor: true },
  });
}

test("promtool passes the alert rules' tests", async () => {
  expect(
    (await exec(promtool, ['test', 'rules', join(packageRoot, 'test/support/alerts.test.yaml')])).stdout,
  ).toContain('SUCCESS');
});

test('a viewer sees output while the attempt runs, and one that stalls holds nothing up and misses nothing', async () => {
  const hold = holdAt(mock, 'watched');
  const agents = {
    a: shell(`printf 'first \\033[2J é\\n'; echo aside >&2; ${ASK} >/dev/null; seq 1000000; ${SOLVE}`),
  };
  const id = await farm.submit(experiment(['watched'], { agents }));
  const trialId = `${id}/m/a/default/watched/1`;
  const watching = exec(process.execPath, [CLI, 'watch', '--trial', trialId, '--raw'], {
    env: farm.env,
    maxBuffer: Infinity,
  });
  const stalled = subscribe(trialId)[Symbol.asyncIterator]();
  const first = (await stalled.next()).value.trialOutput;
  const second = (await stalled.next()).value.trialOutput;
  expect([first.text, second.text]).toEqual(['first \x1b[2J é\n', 'aside\n']);
  await until('the model is asked', () => hold.release);
  await until('it counts as busy', async () =>
    (await scrape()).includes('trialfarm_node_slots{node="main",state="busy"} 1'),
  );
  hold.release();

  const [trial] = await farm.finish(id);
  const whole = await download(trial.attempts[0], 'stdout.log');
  for (const rest of [stalled, subscribe(trialId, second.cursor)]) {
    let text = first.text;
    for await (const { trialOutput } of rest) text += trialOutput.text;
    expect(text === whole).toBe(true);
  }
  const { stdout, stderr } = await watching;
  expect(stdout === whole.replace('\x1b[2J', '')).toBe(true);
  expect(stderr).toMatch(/aside\n.*The trial is ACCEPTED/s);
});

test('Prometheus scrapes the working farm, and every query of the board and the alerts finds its metrics', async () => {
  // The queue has no estimate while a pace is unknown, as in the test before and in what follows.
  await until('it has scraped the idle farm', async () => (await ask('trialfarm_queue_left_seconds')).length);
  const agents = {
    a: shell(`${ASK.replace('messages })', 'messages, stream: true })')} && ${SOLVE}`),
    mute: shell('true'),
  };
  const trials = await farm.run(
    experiment(['flaky'], { agents, models: { other: { engine: 'mock', id: 'other' } } }),
  );
  expect(trials.map(({ status }) => status).sort()).toEqual(['ACCEPTED', 'INVALID']);
  await farm.submit(experiment(['stranded'], { models: { m: { engine: 'nowhere', id: 'm' } } }));

  const board = JSON.parse(readFileSync(join(packageRoot, 'helm/files/board.json'), 'utf8'));
  const queries = board.panels.flatMap(({ targets = [] }) =>
    targets.map(({ expr }) => expr.replaceAll('$node', 'main')),
  );
  const alerts = readFileSync(join(packageRoot, 'helm/files/alerts.yaml'), 'utf8').match(/trialfarm_\w+/g);
  const variables = board.templating.list.flatMap(
    ({ query }) => query.replace(/^label_values\((\w+), (\w+)\)|.*/, '$1{$2!=""}').match(/^\w.*/) ?? [],
  );
  const waiting = 'trialfarm_node_slots{state="not_eligible"} == 1';
  expect([queries.length > 35, variables.length]).toEqual([true, 3]);
  const empty = async () => {
    const all = [
      ...queries.filter((query) => !query.includes('queue_left')),
      ...alerts,
      ...variables,
      waiting,
    ];
    const results = await Promise.all(all.map(ask));
    return all.filter((_, index) => results[index].length === 0 || results[index][0].value[1] === 'NaN');
  };
  await expect.poll(empty, { timeout: 90_000, interval: 2000 }).toEqual([]);
  expect(await ask('max_over_time(trialfarm_queue_left_seconds[10m])')).toHaveLength(1);

  const { data } = await (await callPrometheus('/api/v1/rules')).json();
  expect(data.groups[0].rules.map(({ health }) => health)).toEqual(Array(6).fill('ok'));
});

test('the metrics count what happened, pass lint, and carry every released name', async () => {
  // A node forgets a delivered attempt only after its next report.
  await expect.poll(scrape, { timeout: 60_000, interval: 500 }).toContain('spool_attempts{node="main"} 0');
  const text = await scrape();
  for (const line of [
    ...[
      'trials_total{status="ACCEPTED"} 2',
      'retries_total{cause="ENGINE_FAULT"} 1',
      'findings_total{code="NO_MODEL_REQUEST"} 1',
    ],
    ...[
      'node_completion_tokens_total{node="main"} 4',
      'node_gpu_power_watts{node="main",gpu="0"} 250',
      'node_overlap{node="main"} 1',
      'temporal_up 1',
    ],
    ...[
      'queue_trials{stage="waiting"} 1',
      'node_spool_attempts{node="main"} 0',
      'node_warm_model{node="main",model="other"} 1',
    ],
  ])
    expect(text).toContain(`\ntrialfarm_${line}\n`);
  expect(
    Number(/\ntrialfarm_node_engine_seconds_total{node="main",engine="mock"} (.+)/.exec(text)[1]),
  ).toBeGreaterThan(0.09);
  const own = text.replace(/^(# TYPE )?trialfarm_temporal_(?!up).*\n/gm, '');
  const lint = await new Promise((done) =>
    execFile(promtool, ['check', 'metrics'], (error, _, said) => done(error && said)).stdin.end(own),
  );
  expect(lint).toBeNull();
  const released = RELEASES.flatMap(
    ({ folder }) => JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8')).metrics,
  );
  expect(released.filter((name) => !own.includes(`# TYPE ${name} `))).toEqual([]);
});

test("Prometheus lets no other site's page read it", async () => {
  const response = await callPrometheus('/api/v1/rules', { origin: 'http://other.test' });
  expect([response.status, response.headers.get('access-control-allow-origin')]).toEqual([200, null]);
});

test('a home whose path is too long for a socket is told so', async () => {
  const home = 'long'.repeat(25);
  farm.write({ [`${home}/farm.json`]: JSON.stringify(farm.settings) });
  const { code, stderr } = await farm.cli(['monitoring'], { TRIALFARM_HOME: join(farm.folder, home) });
  expect([code, stderr]).toEqual([1, expect.stringContaining('Give TRIALFARM_HOME a shorter path')]);
});

test('Grafana is started with the board and its source provisioned, also after a kill, until `up --no-grafana`', async () => {
  const { grafanaUrl } = await farm.status();
  const callGrafana = async () =>
    (await fetch(grafanaUrl, { headers: { authorization: `Bearer ${farm.settings.token}` } })).json();
  await farm.kill('grafana');
  const { args, env } = await until('it is back', () =>
    callGrafana().then((answer) => answer.args && answer),
  );
  expect(args).toEqual(['server', '--homepath', join(farm.folder, 'grafana')]);
  const provisioned = (kind) =>
    parse(readFileSync(join(env.GF_PATHS_PROVISIONING, kind, 'trialfarm.yaml'), 'utf8'));
  const [{ url, basicAuthUser, secureJsonData }] = provisioned('datasources').datasources;
  const authorization = `Basic ${btoa(`${basicAuthUser}:${secureJsonData.basicAuthPassword}`)}`;
  expect((await fetch(`${url}/api/v1/rules`, { headers: { authorization } })).status).toBe(200);
  expect(
    JSON.parse(readFileSync(join(provisioned('dashboards').providers[0].options.path, 'board.json'), 'utf8'))
      .uid,
  ).toBe('trialfarm');

  await farm.succeed('up', '--no-grafana');
  expect((await callGrafana()).message).toContain('trialfarm up --grafana');
  expect((await farm.status()).services.map(({ name }) => name)).toEqual([
    'postgres',
    'minio',
    'temporal',
    'controller',
    'api',
    'node',
  ]);
  const { code, stderr } = await farm.cli(['up', '--grafana'], { TRIALFARM_GRAFANA_BIN: '/nonexistent' });
  expect([code, stderr]).toEqual([1, expect.stringContaining('Grafana was not found')]);
});
