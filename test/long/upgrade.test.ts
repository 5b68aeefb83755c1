import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { removeFolder } from '#libs/host/system';
import { buildFirstRelease, newFolder, NodeProcess, until } from '#rig';
import { expectExplained, expectNoRunAgain, specOf, statusesOf, writeEngines } from '../support/chaos.js';
import { expectWhole, Farm, outline } from '../support/farm.js';
import { holdAt, startMockEngine } from '../support/mock-engine.js';
import { experiment } from '../support/specs.js';

const VERDICT = 'specHash decisions { outcome comparison { difference validPairs invalidPairs } }';
/** Without the keys that version 0.1.0 lacks. */
const SPEC = { ...specOf(0), reuse: undefined, stopEarly: undefined };

const REFUSAL = 'This node speaks protocol 4, and the farm speaks \\d+\\. Upgrade Trialfarm on the node\\.';

const release = newFolder();
const farm = new Farm({}, { reconcileMs: 10_000 });
let old, mock;
afterAll(async () => {
  mock?.close();
  await Promise.all(old?.others.map((node) => node.destroy()) ?? []);
  await farm.destroy();
  await removeFolder(release);
});

test(
  'a farm of version 0.1.0 is upgraded in mid-run by the steps of the changelog, and its joined nodes keep their join files',
  { timeout: 1_800_000 },
  async () => {
    const program = await buildFirstRelease(release);
    old = new Farm({}, { reconcileMs: 10_000 }, { folder: farm.folder, program });
    const engines = writeEngines(farm);
    // The farm's own node runs in another folder than the scripts.
    engines.logged.start = engines.logged.start.map((word) =>
      word.replace('${MODEL}', join(farm.folder, '${MODEL}')),
    );
    await old.up({ engines }, '--listen', '127.0.0.1');
    mock = await startMockEngine();
    const joined = { far: engines, busy: { mock: { kind: 'openai', url: mock.url } } };
    for (const name of Object.keys(joined)) await old.succeed('invite', name, '--out', `${name}.join`);
    const startNodes = (version) =>
      Object.entries(joined).map(([name, own]) =>
        new NodeProcess(version, { name, engines: own }, { joinFile: `${name}.join` }).start(),
      );
    const [oldFar, oldBusy] = startNodes(old);
    await until('all are online', async () =>
      (await old.graphql('{ nodes { online } }')).nodes.every(({ online }) => online),
    );
    // This attempt runs throughout the farm's upgrade.
    const hold = holdAt(mock, 'long');
    const longId = await old.submit(experiment(['long'], { limits: { wall: '1h' } }));
    await until('its agent waits for the model', () => hold.release);
    const calmId = await old.submit(SPEC);
    await until(
      'it is finished',
      async () => (await old.experiment(calmId, 'finished')).finished,
      600_000,
      1000,
    );
    const verdict = await old.experiment(calmId, VERDICT);

    const id = await old.submit(SPEC);
    await until('some are scored', async () => (await old.experiment(id)).counts.accepted >= 4);
    const main = Object.create(NodeProcess.prototype, { folder: { value: join(farm.home, 'nodes/main') } });
    await until('the own node runs an attempt', () => main.spool.includes('started'));
    // With the controller asleep, a result stays in the spool of the farm's own node too.
    process.kill(old.pidOf('controller'), 'SIGSTOP');
    await until('both spools hold a result', () =>
      [main, oldFar].every(({ spool }) => spool.includes('captured')),
    );
    const fromMs = Date.now();
    await old.kill('supervisor', 'controller');
    await old.succeed('down');

    await farm.succeed('up');
    await until('the busy node has heard', () => oldBusy.log.includes('Finishing what has begun'));
    hold.release();
    for (const node of [oldFar, oldBusy]) {
      expect(await node.exited).toBe(1);
      expect(node.log).toMatch(new RegExp(`^${REFUSAL}$`, 'm'));
    }
    expect((await farm.status()).problems).toEqual(
      ['busy', 'far'].map((name) => expect.stringMatching(`^Node ${name} is refused: ${REFUSAL}`)),
    );
    const [far] = await Promise.all(startNodes(farm).map((node) => node.online()));
    expect((await farm.finish(longId)).map(outline)).toEqual(['ACCEPTED: EXITED PASS']);
    expect(mock.requests).toHaveLength(1);
    const untilMs = Date.now();

    const trials = await farm.finish(id, 600_000);
    const calm = await farm.trials(calmId);
    await until('the spools are empty', () => [main, far].every(({ spool }) => spool.length === 0));
    expect(statusesOf(trials)).toEqual(statusesOf(calm));
    for (const one of [calmId, id]) expect(await farm.experiment(one, VERDICT)).toEqual(verdict);
    await expectWhole(trials);
    expectExplained(trials, [{ node: 'main', fromMs, untilMs }]);
    await expectNoRunAgain(farm, [...calm, ...trials]);
    const later = await farm.run({ ...SPEC, nodes: { names: ['far'] }, repetitions: 1, decisions: [] });
    expect(statusesOf(later)).toEqual(statusesOf(calm));
    expect((await farm.status()).problems).toEqual([]);
    for (const service of ['controller', 'node'])
      expect(readFileSync(join(farm.home, 'logs', `${service}.log`), 'utf8')).not.toMatch(/nondeterminism/i);

    farm.writeTask('task', SPEC.tasks[0]);
    await farm.succeed('task', 'check', 'task');
    await farm.succeed('regrade', id);
    expect(statusesOf(await farm.trials(id, 2))).toEqual(statusesOf(calm));
    await farm.succeed('verify', id);
  },
);
