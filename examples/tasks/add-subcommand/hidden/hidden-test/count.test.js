import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';

const cli = (...args) => spawnSync('node', ['src/cli.js', ...args], { encoding: 'utf8' });

function count(text) {
  const file = join(mkdtempSync(join(tmpdir(), 'notes-')), 'notes.txt');
  writeFileSync(file, text);
  return cli('count', file).stdout;
}

test('counts the notes', () => assert.equal(count('one\ntwo\nthree\n'), '3\n'));
test('passes over blank lines', () => assert.equal(count('one\n\n  \ntwo'), '2\n'));
test('counts an empty file as none', () => assert.equal(count(''), '0\n'));
test('is in the usage text', () => assert.match(cli().stderr, /\bcount\b/));
