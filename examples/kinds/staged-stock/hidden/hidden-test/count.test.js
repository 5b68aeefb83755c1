import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Stock } from '../src/stock.js';

test('counts items in any letter case', () => {
  const stock = new Stock();
  stock.add('Bolt', 2);
  stock.add('bolt', 3);
  assert.deepEqual([stock.available('BOLT'), stock.available('constructor')], [5, 0]);
});
