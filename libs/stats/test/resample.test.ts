import { unsafeUniformIntDistribution, xoroshiro128plus } from 'pure-rand';
import { expect, test } from 'vitest';
import { seededDraw } from '../src/index.js';

test.each([1, 2, 7, 500, 2 ** 30, 3 * 2 ** 30])('draws below %i are those of the library', (bound) => {
  const [draw, generator] = [seededDraw(5), xoroshiro128plus(5)];
  generator.unsafeJump();
  const many = (next) => Array.from({ length: 1000 }, next);
  expect(many(() => draw(bound))).toEqual(many(() => unsafeUniformIntDistribution(0, bound - 1, generator)));
});
