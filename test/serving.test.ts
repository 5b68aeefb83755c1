import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { condaEnvironment } from '#libs/host/programs';
import { cacheFolder } from '#libs/host/system';
import { quietly, until } from '#rig';
import { download } from './support/farm.js';
import { LLAMA_CPP } from './support/programs.js';
import { SharedFarm } from './support/shared-farm.js';
import { ASK, experiment, shell, SOLVE } from './support/specs.js';
import { writeTinyGguf } from './support/tiny-gguf.js';

const farm = new SharedFarm();
afterAll(() => farm.destroy());

function replaceWeights(trainedContext) {
  writeTinyGguf(join(farm.folder, 'next'), { trainedContext });
  renameSync(join(farm.folder, 'next'), join(farm.folder, 'm.gguf'));
}

const readEnds = () => farm.sql('SELECT * FROM "AttemptEnd" ORDER BY "startedAt"');

test('real llama.cpp loads a replaced file once no attempt runs, and each attempt says what served it', async () => {
  const program = join(await condaEnvironment(LLAMA_CPP, cacheFolder(), quietly), 'bin/llama-server');
  replaceWeights(4096);
  await farm.up({ slots: 2, engines: { llama: { kind: 'llama.cpp', program, args: ['-t', 1] } } });
  const dispatcher = farm.openDispatcher();
  const ask = (engine) => dispatcher.askServing('main', [{ engine, id: 'm.gguf', pushed: null }], 60_000);
  const current = () => ask('llama').then(({ settings, weights }) => ({ settings, weights }));
  expect(await ask('other')).toBeNull();
  const first = await current();
  expect((await farm.node('main')).warmModels).toEqual([]);

  const models = { m: { engine: 'llama', id: 'm.gguf', context: 2048, maxOutput: 2 } };
  // A task's prompt is its name, so the two slots come free at different times.
  const agents = { a: shell(`s=$(cat); sleep \${s#s}; echo hi | ${ASK} && ${SOLVE}`) };
  const id = await farm.submit(experiment(['s3', 's1', 's0', 's0.1'], { models, agents }));
  await until('an attempt has started', () =>
    readFileSync(join(farm.home, 'logs/node.log'), 'utf8').includes('Attempt started'),
  );
  replaceWeights(8192);
  const second = await current();
  await farm.finish(id);
  const ends = await readEnds();
  expect(ends.map(({ ending }) => ending)).toEqual(Array(4).fill('EXITED'));
  const old = ends.filter(({ serving }) => serving.weights[0] === first.weights[0]);
  const next = ends[old.length];
  expect([ends[0].serving, next.serving, ends[3].serving]).toEqual([first, second, second]);
  expect(old.filter(({ endedAt }) => endedAt > next.startedAt)).toEqual([]);

  replaceWeights(16384);
  const [{ attempts }] = await farm.run(experiment(['s0'], { models, agents }));
  const { hash } = JSON.parse(await farm.succeed('model', 'push', 'm.gguf', '--json'));
  expect((await readEnds())[4].serving).toEqual({ settings: first.settings, weights: [hash] });
  expect(await download(attempts[0], 'engine-load.log')).toContain('n_ctx_train (16384)');
  const { served } = JSON.parse(await download(attempts[0], 'settings.json'));
  expect(served.fingerprint.weights).toBe(hash.slice(0, 12));
});
