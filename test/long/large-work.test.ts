// A file of 300 MB and a workspace of 50,000 files, from submission to a restored backup.

import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { exec, pause, removeFolder, sha256OfFile } from '#libs/host/system';
import { CLI, findPodman } from '#rig';
import { Farm, outline } from '../support/farm.js';
import { harborTask, rewarding } from '../support/harbor-tasks.js';
import { ASK, experiment, shell, SOLVE, task } from '../support/specs.js';

const MEGABYTES = 300;
const FILES = 50_000;
const SLOW = { timeout: 1_800_000 };
const NODE = { engines: { mock: { kind: 'scripted' } } };
const SERVICES = ['node', 'api', 'controller'];
const models = { m: { engine: 'mock', id: 'good' } };

// The usual timeouts, since a user has those.
const farm = new Farm({ TRIALFARM_TIMEOUTS: '{}' });
const restored = new Farm();
const inFarm = (...path) => join(farm.folder, ...path);
const experiments = {};
let pids;

beforeAll(async () => {
  Object.assign(farm.env, (await findPodman(inFarm('podman'))).env);
  await farm.up(NODE);
  pids = SERVICES.map((service) => farm.pidOf(service));
});
afterAll(() => Promise.all([restored.destroy(), farm.destroy()]), SLOW.timeout);

const peakMiB = (pid) =>
  Math.round(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024);

/** Meanwhile the node must never count as offline, and no service may start again. Gives each one's peak memory. */
async function watching(work) {
  for (const pid of pids) writeFileSync(`/proc/${pid}/clear_refs`, '5');
  const states = new Set();
  let isOver = false;
  const watch = (async () => {
    for (; !isOver; await pause(500)) states.add((await farm.node('main')).online);
  })();
  await Promise.all([work().finally(() => (isOver = true)), watch]);
  expect([...states]).toEqual([true]);
  expect(SERVICES.map((service) => farm.pidOf(service))).toEqual(pids);
  const peaks = Object.fromEntries(SERVICES.map((service, index) => [service, peakMiB(pids[index])]));
  console.log('Peak memory in MiB', peaks);
  return peaks;
}

const WRITE_LARGE = `node -e 'const hash = crypto.createHash("sha256");
  for (let i = 0; i < ${MEGABYTES}; i++) { const piece = crypto.randomBytes(1e6); hash.update(piece); fs.appendFileSync("large.bin", piece); }
  fs.writeFileSync("large.sha256", hash.digest("hex"))'`;
const CHECK_LARGE = `node -e 'assert.equal(crypto.hash("sha256", fs.readFileSync("large.bin")), fs.readFileSync("large.sha256", "utf8"))'`;
const WRITE_MANY = `node -e 'for (let i = 0; i < ${FILES}; i++) {
  fs.mkdirSync("many/" + (i % 250), { recursive: true }); fs.writeFileSync("many/" + (i % 250) + "/" + i + ".txt", i + "\\n"); }'`;
const CHECK_MANY = `node -e 'for (let i = 0; i < ${FILES}; i++) assert.equal(fs.readFileSync("many/" + (i % 250) + "/" + i + ".txt", "utf8"), i + "\\n")'`;
const SIZES = {
  'a file of 300 MB': { name: 'large', write: WRITE_LARGE, check: CHECK_LARGE },
  '50,000 files': { name: 'many', write: WRITE_MANY, check: CHECK_MANY },
};

function nativeTask(name, check) {
  const checks = [{ name: 'whole', run: `cmp answer.txt expected.txt && ${check}` }];
  return task(name, { 'task.yaml': JSON.stringify({ checks }) });
}

/** Each writes a task's folder, and gives the agent and what a new version of the task changes. */
const SOURCES = {
  async 'given by the task'(folder, { write, check }) {
    farm.writeTask(folder, nativeTask(folder, check));
    await exec('sh', ['-c', write], { cwd: inFarm(folder, 'repo') });
    return { agent: `${check} && ${SOLVE}`, revised: { 'hidden/note.txt': 'new' }, tasks: 'stop' };
  },
  async 'written by the agent'(folder, { write, check }) {
    farm.writeTask(folder, nativeTask(folder, check));
    return { agent: `${write} && ${SOLVE}`, revised: { 'hidden/note.txt': 'new' } };
  },
  async 'written in a Harbor task'(folder, { write, check }) {
    farm.writeTask(
      folder,
      harborTask(folder, { 'tests/test.sh': rewarding(check), 'solution/solve.sh': write }),
    );
    return { agent: write, revised: { 'tests/note.txt': 'new' } };
  },
};

/** Sends a command's output, which may be large, to a file. */
const succeedInto = (file, ...args) =>
  exec('sh', ['-c', 'exec "$@" >"$0"', file, process.execPath, CLI, ...args], {
    cwd: farm.folder,
    env: farm.env,
  });

async function expectCheckout(from, trialId, check) {
  await from.succeed('checkout', trialId, '-o', 'left');
  await exec('sh', ['-c', check], { cwd: join(from.folder, 'left') });
  await removeFolder(join(from.folder, 'left'));
}

test.each(Object.keys(SIZES).flatMap((size) => Object.keys(SOURCES).map((source) => [size, source])))(
  '%s, %s, can be run, shown, checked out, regraded and exported',
  SLOW,
  async (size, source) => {
    const { name, check } = SIZES[size];
    const folder = `${name}-${Object.keys(SOURCES).indexOf(source)}`;
    const { agent, revised, tasks = 'skip' } = await SOURCES[source](folder, SIZES[size]);
    const spec = experiment([], {
      models,
      agents: { a: shell(`${ASK} && ${agent}`) },
      preflight: { agents: 'skip', tasks },
    });
    farm.write({ 'spec.yaml': JSON.stringify({ ...spec, tasks: [folder] }) });

    const peaks = await watching(async () => {
      const { id } = JSON.parse(await farm.succeed('run', 'spec.yaml', '--json'));
      const [trial] = await farm.trials(id);
      expect(outline(trial), trial.statusReason).toBe('ACCEPTED: EXITED PASS');
      experiments[folder] = { id, trialId: trial.id, check };
      expect((await farm.succeed('show', trial.id)).length).toBeLessThan(20_000);

      const [largest] = trial.attempts[0].artifacts.toSorted((a, b) => b.bytes - a.bytes);
      await succeedInto('artifact', 'cat', trial.id, largest.name);
      expect(await sha256OfFile(inFarm('artifact'))).toBe(largest.sha256);
      await expectCheckout(farm, trial.id, check);

      farm.writeTask(folder, { files: revised });
      await farm.succeed('regrade', id, '--task', folder);
      const replayed = source.includes('Harbor') ? ' GRADE_REPLAYED' : '';
      expect((await farm.trials(id)).map(outline)).toEqual([`ACCEPTED: EXITED PASS${replayed}`]);

      await farm.succeed('report', id, '-o', 'report.html');
      expect(statSync(inFarm('report.html')).size).toBeLessThan(3e6);
      await farm.succeed('export', id, '--format', 'bundle', '-o', 'bundle.tar.gz');
      const { stdout } = await exec('tar', ['-tvzf', inFarm('bundle.tar.gz')]);
      expect(stdout).toContain(` ${largest.bytes} `);
      expect(
        (await farm.experiment((await farm.succeed('import', 'bundle.tar.gz')).trim())).counts.accepted,
      ).toBe(1);
      await farm.succeed('verify', id);
    });
    for (const service of SERVICES) expect(peaks[service], service).toBeLessThan(1024);
    await Promise.all([folder, 'artifact', 'bundle.tar.gz'].map((path) => removeFolder(inFarm(path))));
  },
);

test(
  'a restored farm holds all that work, regrades it, and runs a new trial on a stored task',
  SLOW,
  async () => {
    await watching(() => farm.succeed('backup', 'backup'));
    await farm.succeed('down');
    await restored.succeed('restore', inFarm('backup'));
    await restored.up(NODE);
    for (const { id } of Object.values(experiments)) await restored.succeed('verify', id);

    const { id, trialId, check } = experiments['large-0'];
    await expectCheckout(restored, trialId, check);
    await restored.succeed('regrade', id);
    expect((await restored.trials(id)).map(outline)).toEqual(['ACCEPTED: EXITED PASS']);
    const spec = { ...experiment([], { models }), tasks: ['large-0'] };
    const trials = await restored.finish(await restored.submit(spec), SLOW.timeout);
    expect(trials.map(outline)).toEqual(['ACCEPTED: EXITED PASS']);
  },
);
