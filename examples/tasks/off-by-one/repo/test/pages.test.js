import assert from 'node:assert/strict';
import { test } from 'node:test';
import { page } from '../src/pages.js';

test('gives the first page', () => assert.deepEqual(page([1, 2, 3, 4, 5], 1, 2), [1, 2]));
test('gives a last page that is not full', () => assert.deepEqual(page([1, 2, 3, 4, 5], 3, 2), [5]));
