import assert from 'node:assert/strict';
import { test } from 'node:test';

const items = [{ cents: 2600, quantity: 2 }];

test('exports the new name alone', async () => {
  const order = await import('../src/order.js');
  assert.deepEqual(Object.keys(order), ['orderTotal']);
  assert.equal(order.orderTotal(items), 5200);
});

test('leaves shipping working under its own name', async () => {
  const { calculateShipping } = await import('../src/shipping.js');
  assert.equal(calculateShipping(items), 0);
});
