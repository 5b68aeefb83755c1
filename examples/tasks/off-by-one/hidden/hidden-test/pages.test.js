import assert from 'node:assert/strict';
import { test } from 'node:test';
import { page, pageCount } from '../src/pages.js';

test('counts a partial page', () => assert.equal(pageCount(21, 10), 3));
test('adds no empty page after a full one', () => assert.equal(pageCount(20, 10), 2));
test('has no page for no items', () => assert.equal(pageCount(0, 10), 0));
test('shows a list shorter than a page', () => assert.deepEqual(page(['a'], 1, 10), ['a']));
