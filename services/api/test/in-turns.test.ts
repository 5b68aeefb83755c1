import { expect, test } from 'vitest';
import { readInTurns, stringifyInTurns } from '../src/in-turns.js';

/** Also gives how often other work could run meanwhile. */
async function countTurns(work) {
  let turns = 0;
  let timer = setImmediate(function count() {
    turns++;
    timer = setImmediate(count);
  });
  const result = await work();
  clearImmediate(timer);
  return { result, turns };
}

const buildItems = (length, chars) =>
  Array.from({ length }, (_, index) => ({ index, rate: null, name: '"é\ud800\n'.padEnd(chars, 'x') }));

test.each([
  ['a short list in one go', buildItems(50, 100), 0, 0],
  ['many small items in turns', buildItems(10_000, 100), 4, 100],
  ['a few large items in turns', buildItems(20, 100_000), 4, 20],
])('it reads and writes %s', async (_, items, least, most) => {
  const read = await countTurns(() => Promise.all(readInTurns(items.map((item) => JSON.stringify(item)))));
  const written = await countTurns(() => stringifyInTurns({ data: { items } }));
  expect([read.result, written.result]).toEqual([items, JSON.stringify({ data: { items } })]);
  expect(Math.min(read.turns, written.turns)).toBeGreaterThanOrEqual(least);
  expect(Math.max(read.turns, written.turns)).toBeLessThanOrEqual(most);
});
