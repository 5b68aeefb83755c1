import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { condaEnvironment } from '#libs/host/programs';
import { cacheFolder } from '#libs/host/system';
import { NodeProcess, quietly } from '#rig';
import { byKey } from './support/farm.js';
import { startHub } from './support/hub.js';
import { LLAMA_CPP } from './support/programs.js';
import { SharedFarm } from './support/shared-farm.js';
import { experiment } from './support/specs.js';
import { writeTinyGguf } from './support/tiny-gguf.js';
import { NO_VULKAN } from './support/vulkan.js';

const program = join(await condaEnvironment(LLAMA_CPP, cacheFolder(), quietly), 'bin/llama-server');
const hub = await startHub();
const farm = new SharedFarm({ ...NO_VULKAN, HF_ENDPOINT: hub.url });

const hostWith = (mib) => ({
  'proc/meminfo': `MemTotal: ${mib * 1024} kB\nMemAvailable: ${mib * 1024} kB\nSwapTotal: 0 kB\nSwapFree: 0 kB\n`,
});
const specOf = (models, more) => experiment(['t', 'u'], { models, ...more });
const fit = async (...args) =>
  byKey(JSON.parse(await farm.succeed('model', 'fit', ...args, '--json')).nodes, 'node');
const plan = (models, more) => {
  farm.write({ 'plan.yaml': JSON.stringify(specOf(models, more)) });
  return farm.cli(['plan', 'plan.yaml']);
};
// Its cache takes 4 KiB for each token.
const model = (context, id = 'm.gguf') => ({ engine: 'llama', id, context, maxOutput: 2 });

beforeAll(async () => {
  mkdirSync(join(farm.folder, 'models'));
  for (const file of ['models/m.gguf', 'pushed.gguf'])
    writeTinyGguf(join(farm.folder, file), {
      name: farm.folder,
      layers: 8,
      width: 128,
      trainedContext: 1024 ** 2,
    });
  await hub.publish('o/r', { 'r-F32.gguf': { file: join(farm.folder, 'pushed.gguf') } });
  await farm.up(undefined, '--no-node');
  const engines = { llama: { kind: 'llama.cpp', program, models: 'models', args: ['-t', 1] } };
  const start = (name, mib) => {
    farm.write(
      Object.fromEntries(Object.entries(hostWith(mib)).map(([path, text]) => [`${name}/${path}`, text])),
    );
    const env = { TRIALFARM_HOST_ROOT: join(farm.folder, name) };
    return new NodeProcess(farm, { name, engines }, { env }).start().online();
  };
  await Promise.all([start('small', 200), start('large', 2000)]);
});
afterAll(() => Promise.all([farm.destroy(), hub.close()]));

test("`model fit` gives each node's largest context, for weights of the node, the farm and the hub alike", async () => {
  const own = await fit('m.gguf', '--context', '64k');
  expect(own).toMatchObject({
    small: { verdict: 'TOO_LARGE', engine: 'llama', takesTools: false, trainedContext: 1024 ** 2 },
    large: { verdict: 'FITS', memory: { onGpu: false, cacheBytes: 256 * 1024 ** 2, basis: 'header' } },
  });
  const { largestContext } = own.small.memory;
  expect((await fit('m.gguf', '--context', String(largestContext))).small.verdict).toBe('FITS');
  await farm.succeed('model', 'push', 'pushed.gguf');
  expect(await fit('pushed.gguf', '--context', '64k')).toEqual(own);
  expect(await fit('hf:o/r:F32', '--context', '64k')).toEqual(own);

  const shown = await farm.succeed('model', 'fit', 'm.gguf', '--args', '-ctk q8_0 -ctv q8_0');
  expect(own.large).toMatchObject({
    memory: { largestOverlap: 7 },
    overlapAdvice: { overlap: 3, toolShare: null },
  });
  expect(own.small.overlapAdvice).toBeNull();
  expect(shown).toContain('large has the memory for `overlap: 3`. If tools take 30%');
  expect(shown).toContain('Its chat template has no tools');
  expect(shown).toMatch(/small +│ small +│ llama +│ 200 MiB in host memory +│ 3\d,\d{3} /);
  expect(await farm.cli(['model', 'fit', 'n.gguf'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`small: there is no file ${join(farm.folder, 'models/n.gguf')}`),
  });
});

test('`plan` refuses a model that no node has or can hold, and leaves out a node that cannot', async () => {
  const refused = await plan({
    typo: model(4096, 'n.gguf'),
    huge: model(1024 ** 2),
    hub: model(1024 ** 2, 'hf:o/r:F32'),
  });
  expect(refused.code).toBe(2);
  expect(refused.stderr).toMatch(/models.typo: no node has this model.*model pull/);
  expect(refused.stderr).toMatch(
    /models.huge: no node can load this model\n +large: .*declare `context: \d+`/,
  );
  expect(refused.stderr).toContain('models.hub: no node can load');

  const overruled = await plan({ huge: model(1024 ** 2) }, { preflight: { context: 'warn' } });
  expect(overruled.stdout).toContain('huge: It may not load on large.');

  const { stdout } = await plan({ m: model(65_536) });
  expect(stdout).toMatch(/large +│ large +│ 2 /);
  expect(stdout).toContain('large has the memory for `overlap: 3`');
  expect(stdout).toContain('m: It will not run on small. With a context of 65536 it needs about');
});

test('a model goes only where it fits, takes its partners along, and its load corrects the estimate', async () => {
  const estimated = (await fit('m.gguf', '--context', '64k')).large.memory.totalBytes;
  const id = await farm.submit(specOf({ little: model(4096), big: model(65_536), huge: model(1024 ** 2) }));
  const trials = await farm.finish(id);
  const outcomes = trials.map(
    ({ model, status, attempts }) => `${model} ${status} ${attempts.map(({ node }) => node)}`,
  );
  expect([...new Set(outcomes)].sort()).toEqual([
    'big ACCEPTED large',
    'huge ERRORED ',
    'little ACCEPTED large',
  ]);
  expect(trials.find((trial) => trial.model === 'huge').statusReason).toMatch(
    /benched on large: It does not fit.*context: \d+/,
  );

  const { nodes } = await farm.graphql('{ nodes { name loads { offload { hostBytes } } } }');
  const { small, large } = byKey(nodes, 'name');
  expect(small.loads).toEqual([]);
  const measured = Math.max(...large.loads.map(({ offload }) => offload.hostBytes));
  expect(Math.abs(estimated / measured - 1)).toBeLessThan(0.1);
  expect((await fit('m.gguf', '--context', '64k')).large.memory).toMatchObject({
    basis: 'load',
    totalBytes: measured,
  });

  const { engineUse } = await farm.experiment(id, 'engineUse { node model attempts share }');
  expect(engineUse).toMatchObject(['big', 'little'].map((model) => ({ node: 'large', model, attempts: 2 })));
  expect((await fit('m.gguf', '--context', '64k')).large.overlapAdvice.toolShare).toEqual(expect.any(Number));
});

test('`speed` skips a node that the model does not fit, and keeps the memory of the load that it measures', async () => {
  farm.write({ 'speed.yaml': JSON.stringify({ models: { m: model('64k') } }) });
  const printed = await farm.succeed(
    'speed',
    'speed.yaml',
    '--depths',
    '256',
    '--repetitions',
    '1',
    '--json',
  );
  expect(byKey(JSON.parse(printed).jobs, 'node')).toMatchObject({
    small: { state: 'SKIPPED', reason: expect.stringContaining('It does not fit') },
    large: {
      state: 'DONE',
      speeds: [{ offload: { hostBytes: expect.any(Number) }, points: [{ timedBy: 'engine' }] }],
    },
  });
});
