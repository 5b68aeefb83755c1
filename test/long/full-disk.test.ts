import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { identify, isRoot } from '#libs/host/system';
import { NodeProcess, until } from '#rig';
import { SpoolEntry } from '../../libs/runner/src/attempts/spool.js';
import { expectUnharmed, writeEngines } from '../support/chaos.js';
import { download, Farm, outline } from '../support/farm.js';
import { holdAt, startMockEngine } from '../support/mock-engine.js';
import { SmallDisk } from '../support/small-disk.js';
import { ASK, experiment, shell, SOLVE, task } from '../support/specs.js';

const FULL_MS = 15_000;
const NODE_DISK = 'nodes/near';
/** By folder of the home, what `status` says while its disk is full. */
const COMPLAINTS = {
  '.': /The disk of \S+ is too full for the farm's logs/,
  postgres: /The disk of \S+postgres is too full for the ledger/,
  minio: /The disk of \S+minio is too full for the artifacts/,
  temporal: /The disk of \S+temporal is too full for Temporal's database/,
  [NODE_DISK]: /Node near is paused: the disk of \S+near has/,
};

describe.skipIf(!isRoot())('as root, with a small disk under each part of the farm', () => {
  const farm = new Farm({}, { reconcileMs: 10_000 });
  const disks = {};
  let mock, near, far;

  beforeAll(async () => {
    mock = await startMockEngine();
    await farm.succeed('up', '--no-node');
    await farm.succeed('down');
    for (const [index, name] of Object.keys(COMPLAINTS).entries())
      disks[name] = await SmallDisk.mount(join(farm.home, name), join(farm.folder, `${index}.ext4`), '900M');
    await farm.succeed('up', '--no-node');
    await farm.succeed('invite', 'far', '--out', 'far.join');
    const engines = writeEngines(farm);
    const guard = { minFreeDisk: '100MiB', settle: '1s' };
    near = new NodeProcess(farm, {
      name: 'near',
      engines: { ...engines, mock: { kind: 'openai', url: mock.url } },
      guard,
    });
    far = new NodeProcess(farm, { name: 'far', engines }, { joinFile: 'far.join' });
    await Promise.all([near, far].map((node) => node.start().online()));
  });
  afterAll(async () => {
    mock.close();
    for (const disk of Object.values(disks)) disk.free();
    await Promise.all(farm.others.map((node) => node.destroy()));
    await farm.succeed('down');
    for (const disk of Object.values(disks).reverse()) await disk.unmount();
    await farm.destroy();
  });

  /** Keeps the disks full, also of what others free, until `status` has named them and `meanwhile` has ended. */
  async function whileFull(names, meanwhile) {
    let isOver = false;
    const fill = () => Promise.all(names.map((name) => disks[name].fill()));
    await fill();
    const filling = (async () => {
      for (; !isOver; await sleep(100)) await fill();
    })();
    try {
      await meanwhile();
      // A node's word needs the ledger.
      for (const name of names.filter((one) => one !== NODE_DISK || !names.includes('postgres')))
        await expect
          .poll(() => farm.succeed('status'), { timeout: 60_000, interval: 500 })
          .toMatch(COMPLAINTS[name]);
    } finally {
      isOver = true;
      await filling;
      for (const name of names) disks[name].free();
    }
  }

  async function untilScoresResume() {
    const count = async () => (await farm.sql('SELECT count(*)::int FROM "Score"'))[0].count;
    const before = await until('the ledger answers', count);
    await until('trials are scored again', async () => (await count()) > before + 2, 300_000, 1000);
  }

  /** Postgres has room in its log's file for a while. It panics when it needs the next. */
  async function useUpLedgerLog() {
    for (let file = 0; file < 8; file++)
      await farm
        .sql("SELECT pg_logical_emit_message(true, 'test', ''), pg_switch_wal()")
        .catch(() => undefined);
  }

  /** Temporal writes over the old pages of its log, until they are used up. */
  async function useUpTemporalLog() {
    const dispatcher = farm.openDispatcher();
    await until('Temporal fails', () => dispatcher.wakeLane('near').catch(() => true), 300_000, 0);
  }

  /** Each must be started again, and recorded, on the full disk. */
  async function killServices() {
    await farm.kill('api', 'controller', 'minio', 'temporal');
    expect(await farm.cli(['up', '--no-node'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('is full'),
    });
  }

  async function inject() {
    const all = Object.keys(disks);
    const struck = [];
    for (const [names, worsen] of [
      ...['.', 'postgres', 'minio', NODE_DISK].map((name) => [[name]]),
      [['temporal'], useUpTemporalLog],
      [['postgres'], useUpLedgerLog],
      [all, killServices],
    ]) {
      await until('an attempt runs', () => near.spool.includes('started'));
      const node = names.includes(NODE_DISK) ? 'near' : undefined;
      const fault = { kind: `full ${names.join(' ')}`, node, fromMs: Date.now(), duringAttempt: true };
      await whileFull(names, async () => (await worsen?.(), sleep(FULL_MS)));
      struck.push({ ...fault, untilMs: Date.now() });
      await untilScoresResume();
    }
    return struck;
  }

  test(
    'full disks change no status or verdict, and run no finished attempt again',
    { timeout: 1_800_000 },
    async () => {
      await expectUnharmed(farm, [near, far], inject);
      const { problems, services, supervisorPid } = await farm.status();
      expect(problems).toEqual([]);
      expect(services.map(({ name }) => name)).toEqual([
        'postgres',
        'minio',
        'temporal',
        'controller',
        'api',
      ]);
      expect(identify(supervisorPid)).not.toBeNull();
    },
  );

  describe('with no retries, and guard stops scored', () => {
    const submit = (tasks, script) =>
      farm.submit(experiment(tasks, { agents: { a: shell(script) }, retries: 0, onGuardStop: 'score' }));
    // Only `near` has the disk that fills.
    beforeAll(() => far.kill('SIGTERM'));

    test('an agent that fails at a full disk, which is freed at once, is not blamed', async () => {
      const hold = holdAt(mock, 'brief');
      const id = await submit(['brief'], `${ASK}; head -c 1M /dev/zero >large && ${SOLVE}`);
      await until('the agent waits for the model', () => hold.release);
      await disks[NODE_DISK].fill();
      hold.release();
      await sleep(500);
      disks[NODE_DISK].free();
      const [trial] = await farm.finish(id);
      expect(outline(trial)).toMatch(/^ACCEPTED: INTERRUPTED.*, EXITED PASS$/);
      expect(trial.attempts[0].cause).toMatch(/the disk of \S+near is full/);
    });

    test('an attempt whose disk fills between its end and its snapshot is kept whole, also over a restart', async () => {
      const id = await submit(['kept'], `${ASK}; head -c 60M /dev/urandom >large; ${SOLVE}`);
      await until('it has ended', () => near.spool.includes('ended'), 150_000, 10);
      await whileFull([NODE_DISK], async () => {
        await sleep(5000);
        expect(near.spool).toEqual(['ended']);
      });
      await near.kill('SIGTERM');
      near.start();
      const [trial] = await farm.finish(id);
      expect(outline(trial)).toBe('ACCEPTED: EXITED PASS');
      const changes = JSON.parse(await download(trial.attempts[0], 'changes.json'));
      expect(changes).toMatchObject({ added: ['large'], leftOut: [] });
      expect(mock.asked('kept')).toHaveLength(1);
    });

    test('a check that fails at a full disk is run again', async () => {
      const run =
        '[ -e slow ] && touch checking && sleep 3; head -c 1M /dev/zero >large && cmp answer.txt expected.txt';
      const slow = task('checked', { 'task.yaml': JSON.stringify({ checks: [{ name: 'answer', run }] }) });
      const id = await submit([slow], `${ASK}; touch slow; ${SOLVE}`);
      const listFiles = () => readdirSync(join(near.folder, 'temporary'), { recursive: true });
      await until('the check runs', () => listFiles().some((path) => /submission.*checking$/.test(path)));
      await whileFull([NODE_DISK], () => sleep(5000));
      expect((await farm.finish(id)).map(outline)).toEqual(['ACCEPTED: EXITED PASS']);
    });
  });

  test("an attempt's end is written on a disk that has no block left, or else as soon as it has", async () => {
    const entry = new SpoolEntry(join(farm.home, NODE_DISK, 'other-spool/attempt'));
    const state = { stage: 'started', startedAt: 'now', engineKind: 'scripted' };
    const save = () => entry.untilSaved(() => entry.write(state), new AbortController().signal);
    await near.kill('SIGTERM');
    await entry.reset(false);
    await disks[NODE_DISK].fill();
    await expect(entry.write(state)).rejects.toThrow('ENOSPC');
    await save();
    expect(await entry.read()).toEqual(state);

    await disks[NODE_DISK].fill();
    state.startedAt = 'later';
    const saving = save();
    expect(await Promise.race([saving, sleep(1000, 'waiting')])).toBe('waiting');
    disks[NODE_DISK].free();
    await saving;
    expect(await entry.read()).toEqual(state);
  });
});
