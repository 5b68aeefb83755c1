import assert from 'node:assert/strict';
import { test } from 'node:test';
import { evaluate } from '../src/calculator.js';

test('binds sums first', () => assert.equal(evaluate('2 * 3 + 4'), 14));
test('subtracts from the right', () => assert.equal(evaluate('10 - 4 - 3'), 9));
test('divides from the left', () => assert.equal(evaluate('100/10/5'), 2));
test('rounds away from zero', () => assert.equal(evaluate('(1 - 8) / 2'), -4));
