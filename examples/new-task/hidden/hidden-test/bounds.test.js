import assert from 'node:assert/strict';
import test from 'node:test';
import { clamp } from '../src/clamp.js';

test('a value above the high bound is lowered', () => assert.equal(clamp(11, 0, 10), 10));
test('a value between the bounds stays', () => assert.equal(clamp(5, 0, 10), 5));
test('the bounds may be negative', () => assert.equal(clamp(-9, -5, -1), -5));
