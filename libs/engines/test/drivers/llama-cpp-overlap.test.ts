import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { findRefusedSetting, probeEngine } from '#libs/engines/drivers';
import { relay } from '#libs/engines/gateway';
import { condaEnvironment } from '#libs/host/programs';
import { cacheFolder, removeFolder } from '#libs/host/system';
import { newFolder, quietly } from '#rig';
import { LLAMA_CPP } from '../../../../test/support/programs.js';
import { writeTinyGguf } from '../../../../test/support/tiny-gguf.js';
import { engineOf, hostWith, modelOf, signal, start } from './support.js';

const models = newFolder();
const model = modelOf('m.gguf', { context: 2048 });
let llama;
afterAll(() => removeFolder(models));
beforeAll(async () => {
  writeTinyGguf(join(models, 'm.gguf'));
  const program = join(await condaEnvironment(LLAMA_CPP, cacheFolder(), quietly), 'bin/llama-server');
  llama = { kind: 'llama.cpp', program, models, args: ['-t', 1] };
});

const BODIES = {
  '/v1/chat/completions': (content) => ({ messages: [{ role: 'user', content }], max_tokens: 1 }),
  '/v1/responses': (input) => ({ input, max_output_tokens: 1 }),
  '/v1/messages': (content) => ({ messages: [{ role: 'user', content }], max_tokens: 1 }),
};
const words = (word, count) => `${word} `.repeat(count);

async function seat(running, index) {
  const { ownSlots, cacheCleared } = await running.prepare(model, { alone: false, seat: index, signal });
  expect(cacheCleared).toBe(true);
  return { ...running, ownSlots };
}

const send = (upstream, path, text, more = {}) =>
  relay({ upstream, path, headers: {}, body: { ...BODIES[path](text), ...more }, agent: null, signal });

/** A conversation that grows, with two requests at once and a side request. Gives the cached tokens of each. */
async function* converse(upstream, path, word) {
  const cachedIn = async (text) => (await send(upstream, path, text)).usage.cachedTokens;
  const system = words('shared', 40);
  for (const turn of [1, 2, 3]) yield await cachedIn(system + words(word, 20 * turn));
  // Which of the two is served first is a matter of timing.
  await Promise.all([1, 2].map(() => cachedIn(system + words(word, 80))));
  yield await cachedIn(system + words(word, 100));
  yield await cachedIn(system + words(word, 120));
  yield await cachedIn(words('title', 9));
}

test.each(Object.keys(BODIES).flatMap((path) => [1, 2].map((slots) => [path, slots])))(
  'at %s, with -np %i, attempts that take turns find just what they would find cached alone',
  async (path, slots) => {
    const engine = { ...llama, args: [...llama.args, '-np', slots] };
    const single = await start(engine, model);
    const alone = [];
    for await (const cached of converse(single, path, 'aaa')) alone.push(cached);
    await single.stop();
    expect(alone[2]).toBeGreaterThan(alone[1]);

    const running = await start(engine, model, hostWith({ overlap: 3 }));
    expect(running).toMatchObject({ context: 2048, flags: single.flags });
    const found = { aaa: [], bbb: [], ccc: [] };
    const attempts = [];
    for (const word of Object.keys(found)) {
      const upstream = await seat(running, attempts.length);
      attempts.push({ word, upstream, steps: converse(upstream, path, word) });
    }
    // The first ends early and is probed, and another takes its seat.
    for (const step of alone.keys()) {
      for (const { word, steps } of attempts.slice(step < 2 ? 0 : 1).reverse())
        found[word].push((await steps.next()).value);
      if (step === 1) expect((await probeEngine(attempts[0].upstream, 'm', signal)).problem).toBeNull();
      if (step === 2) expect((await converse(await seat(running, 0), path, 'aaa').next()).value).toBe(0);
    }
    expect(found).toEqual({ aaa: alone.slice(0, 2), bbb: alone, ccc: alone });
  },
);

test("a request cannot reach another attempt's slot, and fills no more than the declared context", async () => {
  const running = await start(llama, model, hostWith({ overlap: 2 }));
  const first = await seat(running, 0);
  const second = await seat(running, 1);
  const path = '/v1/chat/completions';
  const text = words('a', 950);
  const { promptTokens } = (await send(first, path, text)).usage;
  expect(promptTokens).toBeGreaterThan(900);
  expect((await send(second, path, text, { id_slot: 0 })).usage.cachedTokens).toBe(0);
  expect((await send(second, path, 'b', { n: 2 })).status).toBe(400);
  expect((await send(second, path, words('a', 2100))).error).toContain('(2048 tokens)');
  await second.ownSlots.windDown();
  expect((await send(first, path, text)).usage.cachedTokens).toBe(promptTokens - 1);
});

test('engines and options that cannot keep the caches apart refuse overlap', async () => {
  const refusalOf = (engine, arm = model) => findRefusedSetting(engineOf(engine), arm, 1, 2);
  expect(refusalOf({ kind: 'ollama' })).toContain('Ollama picks the slot itself');
  expect(refusalOf({ kind: 'omlx', url: 'http://127.0.0.1:8000' })).toContain('one prompt cache');
  expect(refusalOf({ ...llama, args: ['-kvu'] })).toContain('share one context');
  expect(refusalOf(llama, modelOf('m.gguf'))).toContain('declares no context');
  expect(refusalOf({ ...llama, args: ['-c', 512] }, modelOf('m.gguf'))).toBeNull();
  expect(refusalOf({ kind: 'openai', url: 'http://127.0.0.1:8000/v1' })).toBeNull();
  const caching = start({ ...llama, args: ['--cache-ram', 100] }, model, hostWith({ overlap: 2 }));
  await expect(caching).rejects.toThrow('--cache-ram');
});
