import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { parseTable } from '../src/table.js';

test('greets everyone, and nobody else', () => {
  const output = execFileSync('node', ['src/main.js', 'people.csv'], { encoding: 'utf8' });
  assert.equal(output, 'Hello, Client A from LISBON\nHello, Client B from TALLINN\n');
});

test('makes no record of the final line break', () => assert.equal(parseTable('a,b\n1,2\n').length, 1));
