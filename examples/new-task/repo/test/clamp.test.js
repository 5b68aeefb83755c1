import assert from 'node:assert/strict';
import test from 'node:test';
import { clamp } from '../src/clamp.js';

test('a value below the low bound is raised', () => assert.equal(clamp(-1, 0, 10), 0));
