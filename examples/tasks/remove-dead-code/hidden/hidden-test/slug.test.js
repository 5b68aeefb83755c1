import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { slug } from '../src/slug.js';

const source = readFileSync('src/slug.js', 'utf8');

test('still strips accents', () => assert.equal(slug('Crème Brûlée'), 'creme-brulee'));
test('has lost the unused function', () => assert.doesNotMatch(source, /legacySlug/));
test('has lost the helper that only it used', () => assert.doesNotMatch(source, /toAscii/));
