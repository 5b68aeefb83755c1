import assert from 'node:assert/strict';
import { test } from 'node:test';
import { receipt } from '../src/receipt.js';

test('prints the total', () => assert.equal(receipt([{ cents: 250, quantity: 2 }]), 'Total: 5.00'));
