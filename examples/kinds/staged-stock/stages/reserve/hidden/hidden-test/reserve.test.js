import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Stock } from '../src/stock.js';

test('reserves all or nothing, under the first rule', () => {
  const shelf = new Stock();
  shelf.add('nut', 4);
  assert.deepEqual([shelf.reserve('NUT', 3), shelf.reserve('Nut', 2), shelf.available('nut')], [true, false, 1]);
});
