import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

test('names the production port', () => assert.equal(readFileSync('answer.txt', 'utf8').trim(), '7443'));
