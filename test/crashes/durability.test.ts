import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { condaEnvironment, PROGRAMS } from '#libs/host/programs';
import { cacheFolder, endProcess, identify, isAlive } from '#libs/host/system';
import { quietly, until } from '#rig';
import { expectWhole, Farm, HEARTBEAT_MS, outline, outlines } from '../support/farm.js';
import { holdAt, startMockEngine } from '../support/mock-engine.js';
import { ASK, experiment, shell, SOLVE, task } from '../support/specs.js';

const SERVICES = ['postgres', 'minio', 'temporal', 'controller', 'api', 'node'];

// The pinned Postgres, even on a machine that has another on PATH.
const postgres = join(
  await condaEnvironment(PROGRAMS.postgres.conda, cacheFolder(), quietly),
  'bin/postgres',
);
const farm = new Farm({ TRIALFARM_POSTGRES_BIN: postgres });
const mock = await startMockEngine();

beforeAll(() =>
  farm.up({ engines: { mock: { kind: 'openai', url: mock.url }, scripted: { kind: 'scripted' } } }),
);
afterEach(() => (mock.requests = []));
afterAll(() => farm.destroy().finally(mock.close));

function prompts() {
  return mock.requests.map(({ prompt }) => prompt).sort();
}

function spool() {
  const folder = join(farm.home, 'nodes/main/spool');
  return readdirSync(folder).map(
    (id) => JSON.parse(readFileSync(join(folder, id, 'state.json'), 'utf8')).stage,
  );
}

test('`up` is safe to repeat, and disturbs nothing that runs', async () => {
  const before = await farm.status();
  expect(before.services.map(({ name }) => name)).toEqual(SERVICES);
  await farm.up();
  expect({ ...(await farm.status()), supervisorPid: 0 }).toEqual({ ...before, supervisorPid: 0 });
  expect(
    await (
      await fetch(before.temporalUiUrl, { headers: { authorization: `Bearer ${before.token}` } })
    ).text(),
  ).toContain('<html');
});

test('after kill -9 of everything, `up` finishes the experiment, and no finished trial runs again', async () => {
  const hold = holdAt(mock, 't4');
  const failing = task('t2', { 'hidden/expected.txt': '7\n', 'solution/answer.txt': '7\n' });
  const id = await farm.submit(experiment(['t1', failing, 't3', 't4', 't5', 't6']));
  // t3 has only just ended, and is somewhere between the node's spool and the ledger.
  await until('the fourth trial runs', () => hold.release);
  await farm.kill('supervisor', ...SERVICES);

  // As after a reboot: the old pids belong to other programs, and a file was cut short.
  const reused = (path, pattern) =>
    writeFileSync(
      join(farm.home, path),
      readFileSync(join(farm.home, path), 'utf8').replace(pattern, process.pid),
    );
  reused('postgres/postmaster.pid', /^\d+/);
  for (const name of ['supervisor', 'api']) reused(`run/${name}.json`, /\d+/);
  writeFileSync(join(farm.home, 'run/minio.json'), '{"pi');

  await farm.up();
  const trials = await farm.finish(id);
  expect(outlines(trials, 'task')).toEqual({
    t1: 'ACCEPTED: EXITED PASS',
    t2: 'REJECTED: EXITED FAIL',
    t3: 'ACCEPTED: EXITED PASS',
    t4: 'ACCEPTED: INTERRUPTED, EXITED PASS',
    t5: 'ACCEPTED: EXITED PASS',
    t6: 'ACCEPTED: EXITED PASS',
  });
  expect(prompts()).toEqual(['t1', 't2', 't3', 't4', 't4', 't5', 't6']);
  await expectWhole(trials);
  await until('the spool is empty', () => spool().length === 0);
});

test('a crash between the upload and the ledger loses and repeats nothing', async () => {
  const blocker = new pg.Client(farm.addresses.database);
  await blocker.connect();
  await blocker.query('BEGIN; LOCK TABLE "Delivery" IN EXCLUSIVE MODE');
  const id = await farm.submit(experiment(['t']));
  await until(
    'the write waits',
    async () => (await farm.sql('SELECT 1 FROM pg_locks WHERE NOT granted')).length,
  );
  expect((await farm.experiment(id)).counts.accepted).toBe(0);
  // The supervisor restarts them.
  await farm.kill('controller', 'node');
  await blocker.end();

  const trials = await farm.finish(id);
  expect(trials.map(outline)).toEqual(['ACCEPTED: EXITED PASS']);
  expect(prompts()).toEqual(['t']);
  await expectWhole(trials);
});

test("with all else dead and Temporal's database gone, the running and the queued attempt finish, and are scored later", async () => {
  const hold = holdAt(mock, 'running');
  const id = await farm.submit(experiment(['running', 'queued', 'later']));
  const ready = () =>
    readdirSync(join(farm.home, 'nodes/main/spool'), { recursive: true }).filter((path) =>
      path.endsWith('box/prompt.md'),
    );
  await until('one runs and one is queued', () => hold.release && ready().length === 2);
  const node = farm.pidOf('node');
  await farm.kill('supervisor', ...SERVICES.filter((name) => name !== 'node'));
  rmSync(join(farm.home, 'temporal'), { recursive: true });

  await sleep(HEARTBEAT_MS * 1.5);
  hold.release();
  await until('both are in the spool', () => spool().filter((stage) => stage === 'captured').length >= 2);

  await farm.up();
  expect(farm.pidOf('node')).toBe(node);
  const trials = await farm.finish(id);
  expect(trials.map(outline)).toEqual(Array(3).fill('ACCEPTED: EXITED PASS'));
  expect(prompts()).toEqual(['later', 'queued', 'running']);
  await expectWhole(trials);
});

test('an agent that a dying machine kills just before its node is interrupted, not scored', async () => {
  const hold = holdAt(mock, 't');
  const marker = randomUUID();
  const id = await farm.submit(experiment(['t'], { agents: { a: shell(`${ASK} && ${SOLVE} # ${marker}`) } }));
  await until('it runs', () => hold.release);
  const agent = readdirSync('/proc').find((pid) => {
    const command = existsSync(`/proc/${pid}/cmdline`) ? readFileSync(`/proc/${pid}/cmdline`, 'utf8') : '';
    return command.startsWith('sh\0') && command.includes(marker);
  });
  await endProcess(identify(Number(agent)), 'SIGTERM', 5000);
  await sleep(300);
  await endProcess(identify(farm.pidOf('node')), 'SIGTERM', 30_000);
  expect((await farm.finish(id)).map(outline)).toEqual(['ACCEPTED: INTERRUPTED, EXITED PASS']);
});

test('a node that was killed ends the engine that survived it, and `down` leaves no process', async () => {
  const models = { m: { engine: 'scripted', id: 'good' } };
  const id = await farm.submit(
    experiment(['t'], { models, agents: { a: shell(`${ASK}; ${SOLVE}; sleep 600`) } }),
  );
  const attempts = async () => (await farm.trials(id))[0].attempts;
  await until('it runs', async () => (await attempts()).length === 1 && spool().includes('started'));
  const survivor = identify(farm.enginePid());
  await farm.kill('node');
  await until('it runs again', async () => (await attempts()).length === 2);
  expect(isAlive(survivor)).toBe(false);

  await until('its agent has started', () => spool().includes('started'));
  const processes = [farm.enginePid(), ...['supervisor', ...SERVICES].map((name) => farm.pidOf(name))].map(
    identify,
  );
  const { ports } = farm.settings;
  await farm.succeed('down');
  expect(processes.filter(isAlive)).toEqual([]);
  expect((await farm.status()).services).toEqual([]);

  await farm.up();
  expect(farm.settings.ports).toEqual(ports);
  await until('it runs a third time', async () => (await attempts()).length === 3);
  await farm.succeed('cancel', id);
  const [trial] = await farm.finish(id);
  expect(trial.attempts.slice(0, 2).map(({ cause }) => cause)).toEqual([
    'The node died during the attempt.',
    'The node was shut down.',
  ]);
});

test('with gradeAlongside off, an attempt is safe on disk before the next starts, and grading waits its turn', async () => {
  await farm.up({ gradeAlongside: false, engines: { mock: { kind: 'openai', url: mock.url } } });
  const hold = holdAt(mock, 'second');
  const id = await farm.submit(
    experiment(['first', 'second'], { agents: { a: shell(`sleep 2; ${ASK} && ${SOLVE}`) } }),
  );
  await until(
    'the first is delivered while the second runs',
    async () => hold.release && (await farm.trials(id))[0].attempts[0].artifacts.length,
  );
  await sleep(1500);
  expect((await farm.trials(id))[0].attempts[0]).toMatchObject({ ending: 'EXITED', grade: null });
  hold.release();
  expect((await farm.finish(id)).map(outline)).toEqual(Array(2).fill('ACCEPTED: EXITED PASS'));
});
