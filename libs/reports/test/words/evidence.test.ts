import { expect, test } from 'vitest';
import { findLastWrite, readDiff, readEvidenceTurn } from '#libs/reports/words';

test.each([
  ['/work/src/a.js', true],
  ['src/a.js', true],
  ['a.js', true],
  ['src/*.js', true],
  ['/work/src/**/*.js', true],
  ['*.js', true],
  ['/work/a.js', false],
  ['lib/a.js', false],
  ['data.js', false],
  ['test/*.js', false],
  ['src/*.ts', false],
])('a call that writes %s may have written src/a.js: %s', (path, isMeant) => {
  expect(findLastWrite('src/a.js', [{ turn: 3, path }])).toBe(isMeant ? 3 : null);
});

test('only evidence in the wire record has a turn', () => {
  expect(['wire.jsonl, exchange 12', 'wire.jsonl', 'diff.patch'].map(readEvidenceTurn)).toEqual([
    12,
    null,
    null,
  ]);
});

test("a diff is read by file, with its lines' numbers, whatever its paths and lines look like", () => {
  const { files, notes } = readDiff(
    [
      'diff --git a/a b/c.txt b/a b/c.txt',
      '--- a/a b/c.txt\t',
      '+++ b/a b/c.txt\t',
      '@@ -7,2 +7,2 @@ heading',
      ' same',
      '--- gone',
      '+diff --git a/x b/x',
      'diff --git "a/n\\303\\251" "b/n\\303\\251"',
      'new file mode 100644',
      'GIT binary patch',
      'literal 1',
      '[trialfarm: this diff is not whole.]',
      '',
    ].join('\n'),
  );
  expect(
    files.map(({ path, lines }) => [
      path,
      lines.map(({ kind, number, text }) => (number ? `${kind} ${number}` : text)),
    ]),
  ).toEqual([
    ['a b/c.txt', ['@@ -7,2 +7,2 @@ heading', 'same 7', 'removed 8', 'added 8']],
    ['né', ['new file', 'binary file']],
  ]);
  expect(notes).toHaveLength(1);
});
