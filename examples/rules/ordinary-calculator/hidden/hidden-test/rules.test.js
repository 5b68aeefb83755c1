import assert from 'node:assert/strict';
import { test } from 'node:test';
import { evaluate } from '../src/calculator.js';

test('binds products first', () => assert.equal(evaluate('2 * 3 + 4'), 10));
test('subtracts from the left', () => assert.equal(evaluate('10 - 4 - 3'), 3));
test('divides from the left', () => assert.equal(evaluate('100/10/5'), 2));
test('rounds toward zero', () => assert.equal(evaluate('(1 - 8) / 2'), -3));
