import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readMemoryOptions } from '#libs/engines/drivers';
import { judgeFit, openLocalFiles, readModelShape } from '#libs/engines/memory';
import { folderWith } from '../../../../test/support/files.js';
import { SHAPES, writeHollowGguf } from '../../../../test/support/hollow-gguf.js';

const GIB = 1024 ** 3;
const CARD = { gpus: 1, totalBytes: 24 * GIB, freeBytes: 23 * GIB };

async function modelOf(name, context, { args = [], slots = 1, shape: changed, ...more } = {}) {
  const file = join(folderWith(), 'm.gguf');
  writeHollowGguf(file, SHAPES[name]);
  const shape = { ...(await readModelShape(await openLocalFiles(file))), ...changed };
  return { shape, context, options: readMemoryOptions(args, slots), followsLlamaCpp: true, ...more };
}
const judge = async (context, more, room = CARD) =>
  judgeFit([await modelOf('mixture 30B', context, more)], room);

test('the largest context fits, the next may not, and only what can never fit is refused', async () => {
  // 15.9 GiB of weights, 96 KiB for each token, 0.3 GiB of buffers, and llama.cpp's margin of 1 GiB.
  const { memory } = await judge(32_768);
  expect(memory).toMatchObject({
    largestContext: 63_488,
    roomBytes: 22 * GIB,
    cacheBytes: 3 * GIB,
    basis: 'header',
  });
  const verdicts = await Promise.all([63_488, 64_512, 77_824, 78_848].map((context) => judge(context)));
  expect(verdicts.map(({ verdict }) => verdict)).toEqual(['FITS', 'DOUBTFUL', 'DOUBTFUL', 'TOO_LARGE']);
  expect(verdicts[3].reason).toBe(
    'With a context of 78848 it needs about 23.4 GiB, and the GPU has room for 22.0 GiB. You can declare `context: 63488`, take a smaller quantisation, or declare `offload: partial`.',
  );
});

test("slots, the cache's type, the margin and a second model change the largest context", async () => {
  const largest = async (more) => (await judge(4096, more)).memory.largestContext;
  expect(await largest({ slots: 2 })).toBe(31_744);
  expect(await largest({ args: ['-np', '2'] })).toBe(31_744);
  expect(await largest({ args: ['-ctk', 'q8_0', '-ctv', 'q8_0'] })).toBe(119_808);
  expect(await largest({ args: ['-ngl', '99'] })).toBe(73_728);
  const pair = await Promise.all([modelOf('mixture 30B', 32_768), modelOf('dense 8B', 32_768)]);
  expect(judgeFit(pair, CARD)).toMatchObject({ verdict: 'TOO_LARGE', memory: { largestContext: null } });
});

test('a context past the trained one is doubted, and none is offered', async () => {
  const roomy = { gpus: 2, totalBytes: 96 * GIB, freeBytes: 96 * GIB };
  expect(await judge(300_000, {}, roomy)).toMatchObject({
    verdict: 'DOUBTFUL',
    reason: expect.stringContaining('trained for a context of 262144'),
    memory: { largestContext: 262_144, roomBytes: 94 * GIB },
  });
});

test('a cache that is only guessed at refuses nothing, and a real load corrects it at every context', async () => {
  const shape = { isCacheKnown: false };
  expect(await judge(131_072, { shape })).toMatchObject({ verdict: 'DOUBTFUL', memory: { basis: 'rough' } });
  const { totalBytes } = (await judge(32_768)).memory;
  const load = { context: 32_768, bytes: totalBytes - 2 * GIB };
  const corrected = await judge(131_072, { shape, load });
  expect(corrected).toMatchObject({ verdict: 'FITS', memory: { basis: 'load' } });
  expect(corrected.memory.totalBytes).toBe(totalBytes + GIB);
});

test('where the cache is known, a real load moves the estimate by what it found', async () => {
  const { totalBytes } = (await judge(32_768)).memory;
  const load = { context: 32_768, bytes: totalBytes + 4 * GIB };
  expect((await judge(32_768, { load })).memory.totalBytes).toBe(load.bytes);
  expect((await judge(16_384, { load })).memory.totalBytes).toBe(load.bytes - 1.5 * GIB);
});

test('a model is not refused for what its own sound load reported', async () => {
  // llama.cpp counts repacked weights twice, and Ollama may count its host buffers as the GPU's.
  const host = { gpus: 0, totalBytes: 32 * GIB, freeBytes: 30 * GIB };
  const repacked = await judge(32_768, { load: { context: 32_768, bytes: 33 * GIB } }, host);
  const ollama = await judge(32_768, {
    followsLlamaCpp: false,
    load: { context: 32_768, bytes: 24.5 * GIB },
  });
  expect([repacked.verdict, ollama.verdict]).toEqual(['DOUBTFUL', 'DOUBTFUL']);
});

test('each attempt that overlaps needs a cache of its own, whatever the node has now', async () => {
  const withOverlap = (overlap, context, more) => judge(context, { overlap, slots: overlap, ...more });
  // 63,488 tokens fit in all.
  for (const overlap of [1, 2, 4]) expect((await withOverlap(overlap, 20_480)).memory.largestOverlap).toBe(3);
  expect((await withOverlap(4, 20_480)).reason).toContain('You can give the node `overlap: 3`, declare');
  expect((await withOverlap(1, 65_536)).memory.largestOverlap).toBeNull();
  expect((await judge(4096)).memory.largestOverlap).toBeNull();
  const load = { context: 20_480, bytes: (await judge(20_480)).memory.totalBytes + GIB };
  expect((await withOverlap(1, 20_480, { load })).memory.largestOverlap).toBe(2);
});
