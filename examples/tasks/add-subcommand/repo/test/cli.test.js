import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';

const cli = (...args) => execFileSync('node', ['src/cli.js', ...args], { encoding: 'utf8' });

test('lists what was added', () => {
  const file = join(mkdtempSync(join(tmpdir(), 'notes-')), 'notes.txt');
  cli('add', file, 'buy', 'milk');
  assert.equal(cli('list', file), '1. buy milk\n');
});
