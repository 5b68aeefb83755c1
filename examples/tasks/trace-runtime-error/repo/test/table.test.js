import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parseTable } from '../src/table.js';

test('keys each record by the header', () => assert.deepEqual(parseTable('a,b\n1,2'), [{ a: '1', b: '2' }]));
