import { readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { artifactSettings, readSettings } from '#libs/host/settings';
import { artifactKey, ArtifactStore, taskKey } from '#libs/store/artifacts';
import { NodeProcess, until } from '#rig';
import { byKey, outlines } from './support/farm.js';
import { holdAt, startMockEngine } from './support/mock-engine.js';
import { SharedFarm } from './support/shared-farm.js';
import { askWithCurl, experiment, shell, SOLVE, task as taskNamed } from './support/specs.js';

const WORKSPACE = 'workspace.tar.gz';
const WIRE = 'wire.jsonl';
const SLOW = { timeout: 600_000 };
// No two attempts share these artifacts. MinIO keeps this workspace in a file of its own, and the rest with its notes.
const AGENT = shell(`p=$(cat); ${askWithCurl()}; head -c 300K /dev/urandom >noise; cksum noise; ${SOLVE}`);
const specOf = (tasks, rest) => experiment(tasks, { agents: { a: AGENT }, ...rest });

const farm = new SharedFarm();
let mock, store, id, trials;
beforeAll(async () => {
  mock = await startMockEngine();
  // Nothing is graded until a grader joins.
  await farm.up({ engines: { mock: { kind: 'openai', url: mock.url } }, slots: 4, roles: ['run'] });
  store = new ArtifactStore(readSettings(artifactSettings, farm.storeVariables));
});
afterAll(() => (mock.close(), farm.destroy()));

function flip(bytes) {
  bytes[bytes.length - 20] ^= 1;
  return bytes;
}

const IN_A_FILE = {
  flipped: (file) => writeFileSync(file, flip(readFileSync(file))),
  truncated: (file) => truncateSync(file, statSync(file).size >> 1),
  missing: (file) => rmSync(file),
};

/** Behind MinIO's back, in the largest file of the object. */
function rot(artifact, how) {
  const folder = join(farm.home, 'minio/data/trialfarm', artifactKey(artifact));
  const files = readdirSync(folder, { recursive: true }).map((path) => join(folder, path));
  IN_A_FILE[how](files.find((file) => file.endsWith('part.1')) ?? join(folder, 'xl.meta'));
}

/** As a store would have it that keeps no checksums of its own. */
async function rewrite(artifact, change) {
  const key = artifactKey(artifact);
  await store.client.putObject(store.bucket, key, change(await buffer(await store.getAsItIs(key))));
}

const artifactOf = (task, name) => trials[task].attempts[0].artifacts.find((one) => one.name === name);
const spoolOf = (task) => join(farm.home, 'nodes/main/spool', trials[task].attempts[0].id);
const expectRefusal = async (args, text) => {
  const { code, stdout, stderr } = await farm.cli(args);
  expect({ code, said: stdout + stderr }).toMatchObject({ code: 1, said: expect.stringMatching(text) });
  return stdout;
};

test(
  'before its grading, a damaged artifact is mended from the spool, or else its trial is ERRORED and names it',
  SLOW,
  async () => {
    const inSpool = ['spool-flipped', 'spool-missing', 'spool-log', 'spool-state'];
    const holds = inSpool.map((name) => holdAt(mock, name));
    const spooled = await farm.submit(specOf(inSpool));
    await until('all four wait for the model', () => holds.every(({ release }) => release));
    trials = byKey(await farm.trials(spooled), 'task');
    const stateOf = (task) => join(spoolOf(task), 'state.json');
    process.kill(farm.pidOf('controller'), 'SIGSTOP');
    try {
      for (const { release } of holds) release();
      await until('they are captured', () =>
        inSpool.every((task) => readFileSync(stateOf(task), 'utf8').includes('"captured"')),
      );
      IN_A_FILE.flipped(join(spoolOf('spool-flipped'), 'evidence', WORKSPACE));
      IN_A_FILE.missing(join(spoolOf('spool-missing'), 'evidence', WIRE));
      IN_A_FILE.truncated(join(spoolOf('spool-log'), 'evidence/stdout.log'));
      const state = readFileSync(stateOf('spool-state'), 'utf8');
      writeFileSync(stateOf('spool-state'), state.replace('"turns": 1', '"turns": 3'));
    } finally {
      process.kill(farm.pidOf('controller'), 'SIGCONT');
    }

    id = await farm.submit(specOf(['flipped', 'truncated', 'missing', 'rewritten', 'twice']));
    await until('they are delivered', async () => {
      trials = byKey(await farm.trials(id), 'task');
      return Object.values(trials).every(({ attempts }) => attempts[0]?.artifacts.length > 0);
    });
    rot(artifactOf('flipped', WORKSPACE), 'flipped');
    rot(artifactOf('truncated', WIRE), 'truncated');
    await store.client.removeObject(store.bucket, artifactKey(artifactOf('missing', WORKSPACE)));
    await rewrite(artifactOf('rewritten', WIRE), flip);
    rot(artifactOf('twice', WORKSPACE), 'truncated');
    IN_A_FILE.flipped(join(spoolOf('twice'), 'evidence', WORKSPACE));
    new NodeProcess(farm, { name: 'grader', engines: {}, roles: ['grade'] }).start();

    const SOUND = 'ACCEPTED: EXITED PASS';
    const first = await farm.finish(spooled);
    expect(outlines(first, 'task')).toEqual({
      'spool-flipped': 'ERRORED: EXITED',
      'spool-missing': 'ERRORED: EXITED',
      'spool-log': SOUND,
      'spool-state': 'ACCEPTED: EXITED, EXITED PASS',
    });
    expect(byKey(first, 'task')).toMatchObject({
      'spool-flipped': { statusReason: expect.stringContaining(`The stored ${WORKSPACE} is missing.`) },
      'spool-missing': { statusReason: expect.stringContaining(`The stored ${WIRE} is missing.`) },
    });
    await expectRefusal(['verify', spooled], /spool-log\/1: stdout.log of attempt \S+ is missing/);

    const second = await farm.finish(id);
    expect(outlines(second, 'task')).toEqual({
      flipped: SOUND,
      truncated: SOUND,
      missing: SOUND,
      rewritten: SOUND,
      twice: 'ERRORED: EXITED',
    });
    trials = byKey(second, 'task');
    expect(trials.twice.statusReason).toContain(`The stored ${WORKSPACE} is damaged`);
    expect((await farm.experiment(id, 'verification { problems }')).verification.problems).toEqual([
      expect.stringMatching(/twice\/1: workspace.tar.gz of attempt \S+ is damaged/),
    ]);
    expect(mock.requests).toHaveLength(10);
  },
);

test(
  'after its grading, whatever reads a damaged artifact names it, and gives none of it',
  SLOW,
  async () => {
    const saved = await buffer(await store.getAsItIs(artifactKey(artifactOf('flipped', WORKSPACE))));
    rot(artifactOf('flipped', WORKSPACE), 'flipped');
    await rewrite(artifactOf('truncated', 'stdout.log'), (bytes) => bytes.subarray(0, 10));
    await store.client.removeObject(store.bucket, artifactKey(artifactOf('missing', WIRE)));
    await rewrite(artifactOf('rewritten', WIRE), flip);

    expect(
      await expectRefusal(
        ['cat', trials.truncated.id, 'stdout.log'],
        /The stored stdout.log does not match its checksum/,
      ),
    ).toBe('');
    await expectRefusal(
      ['checkout', trials.flipped.id, '--out', 'work'],
      /The stored workspace.tar.gz is damaged/,
    );
    await expectRefusal(
      ['export', id, '--format', 'harbor'],
      /missing\/1: wire.jsonl of attempt \S+ is missing/,
    );
    expect(
      (
        await farm.post('query ($id: ID!) { transcript(attemptId: $id) { turns { number } } }', {
          id: trials.rewritten.attempts[0].id,
        })
      ).errors,
    ).toMatchObject([{ message: expect.stringContaining(`The stored ${WIRE}`) }]);
    expect(await farm.succeed('report', id, '--out', '-')).toContain(
      `could not be read: The stored ${WIRE} is missing.`,
    );

    const { damaged, missing } = JSON.parse(await expectRefusal(['backup', 'backup', '--json'], /damaged/));
    const keyOf = ([task, name]) => artifactKey(artifactOf(task, name));
    const unsound = [
      ['flipped', WORKSPACE],
      ['truncated', 'stdout.log'],
      ['rewritten', WIRE],
    ];
    expect(damaged).toEqual(expect.arrayContaining(unsound.map(keyOf)));
    expect(missing).toContain(keyOf(['missing', WIRE]));

    const regrade = async () => {
      await farm.succeed('regrade', id);
      return Object.fromEntries(
        (await farm.trials(id)).map((one) => [one.task, `${one.status} ${one.statusReason ?? ''}`]),
      );
    };
    expect(await regrade()).toMatchObject({
      flipped: expect.stringMatching(/^ERRORED The stored workspace.tar.gz is damaged/),
      truncated: 'ACCEPTED ',
      missing: expect.stringMatching(/^ERRORED The stored wire.jsonl is missing/),
      rewritten: expect.stringMatching(/^ERRORED The stored wire.jsonl/),
    });
    await store.putBytes(keyOf(['flipped', WORKSPACE]), saved);
    expect((await regrade()).flipped).toBe('ACCEPTED ');
  },
);

test('an experiment ends though the store has lost its task, which a push brings back', async () => {
  await farm.succeed('node', 'drain', 'main');
  const gone = taskNamed(`lost-${Date.now()}`);
  const lost = await farm.submit(specOf([gone]));
  const [{ hash }] = (await farm.experiment(lost, 'spec')).spec.tasks;
  await store.client.removeObject(store.bucket, taskKey({ hash, sealed: false }, 'given'));
  await farm.succeed('node', 'resume', 'main');
  expect(await farm.finish(lost)).toMatchObject([
    { status: 'ERRORED', statusReason: 'The stored task is missing.' },
  ]);

  farm.writeTask(gone.name, gone);
  await farm.succeed('task', 'push', gone.name);
  expect(await store.has(taskKey({ hash, sealed: false }, 'given'))).toBe(true);
});
