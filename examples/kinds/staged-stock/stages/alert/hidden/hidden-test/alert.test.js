import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Stock } from '../src/stock.js';

test('names what is below its minimum, and does not count what is reserved', () => {
  const store = new Stock();
  store.add('washer', 10);
  store.add('RIVET', 5);
  store.reserve('washer', 1);
  assert.deepEqual(store.lacking(), ['Washer', 'Hinge']);
});
