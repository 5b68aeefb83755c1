import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readTask } from '#libs/tasks/formats';
import { scanForLeaks, buildTraces } from '#libs/tasks/holdout';
import { ARCHIVE_LIMITS } from '../../src/holdout/archives.js';
import { folderWith } from '../../../../test/support/files.js';
import { task } from '../../../../test/support/specs.js';

const SHARED = 'Do not change the tests that are there, and make sure that all of them pass before you stop.';
const PROMPT =
  'The ferry timetable skips the last crossing on every leap day, and the harbour office wants that mended.';
const IMPORTS = "import assert from 'node:assert/strict';\nimport { test } from 'node:test';\n";
const ZIP = 'python3 -m zipfile -c';
const KEY = [
  'assert.equal(crossings(leapDay), 14);',
  "assert.equal(last(leapDay), '23:40');",
  'assert.equal(crossings(sunday), 9);',
];

async function scan(files, { script = '', path = '', limits = {} } = {}) {
  const tasks = await Promise.all([
    readTask(
      folderWith(
        task('', { 'prompt.md': `${PROMPT} ${SHARED}`, 'hidden/a.test.js': IMPORTS + KEY.join('\n') }).files,
      ),
      'a',
      { name: 'leap-ferry' },
    ),
    readTask(folderWith(task('', { 'prompt.md': `Sort it. ${SHARED}` }).files), 'b', { name: 'parser' }),
  ]);
  const traces = (await buildTraces(tasks)).map((own, index) => ({
    set: 's',
    alias: `t${index}`,
    traces: own,
  }));
  expect(JSON.stringify(traces)).not.toMatch(/ferry|crossings/);
  const folder = folderWith(files);
  const git = 'git() { command git -c user.name=x -c user.email=x@example.com "$@"; }';
  execFileSync('sh', ['-ec', `${git}; ${script}`], {
    cwd: folder,
    env: { PATH: process.env.PATH },
    stdio: 'ignore',
  });
  const { leaks, unopened } = await scanForLeaks(join(folder, path), traces, {
    ...ARCHIVE_LIMITS,
    ...limits,
  });
  const found = leaks.map(
    ({ alias, part, where }) => `${alias} ${part}: ${where.replace(/ [\da-f]{12}\b/, '')}`,
  );
  return [...found, ...unopened.map(({ where, why }) => `${where}: ${why}`)];
}

test.each([
  ['t0 name: notes.md', { 'notes.md': 'We lost on Leap-Ferry.' }],
  ['t0 name: the name of out/leap-ferry.log', { 'out/leap-ferry.log': '' }],
  ['t0 prompt: post.txt', { 'post.txt': `> ${PROMPT.replace(', ', ',\n> ')}` }],
  ['t0 prompt: wide.txt', { 'wide.txt': Buffer.from(`\ufeff${PROMPT}`, 'utf16le') }],
  ['t0 prompt: big.log', { 'big.log': `${'.'.repeat(1024 ** 2 - 40)} ${PROMPT}\n${'.'.repeat(70_000)}` }],
  ['t0 file: log.jsonl', { 'log.jsonl': JSON.stringify({ text: `\n${KEY.join('\n')}\n` }) }],
  ['t0 file: fix.patch', { 'fix.patch': KEY.map((line) => `+  ${line}`).join('\r\n') }],
])('it finds %s', async (leak, files) => expect(await scan(files)).toEqual([leak]));

test('ordinary words, boilerplate and a line or two are no leak', async () => {
  expect(
    await scan(
      { 'a.md': `The parser takes a leap. ${SHARED} quantum-leap-ferry-x`, 'a.js': IMPORTS + KEY[0] },
      { script: 'git init; git add .; git commit -m a' },
    ),
  ).toEqual([]);
});

test('it finds what only the git history holds, also where no commit leads to it', async () => {
  const files = { 'sub/a.js': KEY.join('\n'), 'sub/keep': '' };
  const removed = 'git init; git add .; git commit -m first; git rm sub/a.js; git commit -m second; git gc';
  expect(await scan(files, { script: removed })).toEqual(['t0 file: the git history of .: blob']);
  expect(await scan(files, { script: removed, path: 'sub' })).toEqual([
    't0 file: the git history of .: blob',
  ]);
  expect(await scan(files, { script: 'cd sub; git init; git add .; git rm -f a.js' })).toEqual([
    't0 file: the git history of sub: blob',
  ]);
  expect(await scan({}, { script: 'git init; git commit --allow-empty -m "Tune for leap-ferry"' })).toContain(
    't0 name: the git history of .: commit',
  );
});

test('it searches a single file', async () =>
  expect(await scan({ 'a.txt': PROMPT }, { path: 'a.txt' })).toEqual(['t0 prompt: a.txt']));

test.each([
  ['gzip a.js', ['t0 file: a.js.gz']],
  ['tar czf in.tgz a.js; tar czf out.tgz in.tgz; rm a.js in.tgz', ['t0 file: out.tgz: in.tgz: a.js']],
  ['gzip a.js; git init; git add .; git rm -f a.js.gz', ['t0 file: the git history of .: blob']],
  [
    'seq 99999 >b; tar czf - a.js b | head -c 90000 >cut; rm a.js b',
    ['t0 file: cut: a.js', 'cut: it is damaged'],
  ],
  ["printf 'PK\\003\\004' >a.js", ['a.js: it is damaged']],
  [`${ZIP} a.zip a.js; rm a.js`, ['t0 file: a.zip: a.js']],
  [
    `${ZIP} a.whl a.js; tar czf b.tgz a.whl; ${ZIP} c.zip b.tgz; rm a.* b.tgz`,
    ['t0 file: c.zip: b.tgz: a.whl: a.js'],
  ],
  [
    `${ZIP} a.zip a.js; rm a.js; git init; git add .; git rm -f a.zip`,
    ['t0 file: the git history of .: blob: a.js'],
  ],
  [
    `mv a.js b; : >leap-ferry; ${ZIP} a.zip leap-ferry; rm b leap-ferry`,
    ['t0 name: the name of a.zip: leap-ferry'],
  ],
  ['ln -s leap-ferry link; tar cf a.tar link; rm a.js link', ['t0 name: the name of a.tar: link']],
  ['tar cf - a.js | xz >a.txz; rm a.js', ['t0 file: a.txz: a.js']],
  ['bzip2 a.js', ['t0 file: a.js.bz2']],
  ['(echo; seq 99999) >>a.js; xz <a.js | head -c 9000 >cut; rm a.js', ['t0 file: cut', 'cut: it is damaged']],
  ["printf '7z\\274\\257\\047\\034' >a.js", ['a.js: 7z is not opened']],
  [`${ZIP} z a.js; (echo '#!/bin/sh'; cat z) >app; rm a.js z`, ['app: it holds a zip behind other content']],
  [
    'git init r; mv a.js r; cd r; git add .; git commit -m a; git bundle create ../b --all; rm -r ../r',
    ['b: a git bundle is not opened'],
  ],
  [
    'git init r; mv a.js r; cd r; git add .; git commit -m a; git gc; cp .git/objects/pack/*.pack p; tar cf ../t p; rm -r ../r',
    ['t: p: a git pack is not opened'],
  ],
  [
    'git init r; mv a.js r; cd r; git add .; cp .git/objects/??/* o; tar cf ../t o; rm -r ../r',
    ['t: o: zlib is not opened'],
  ],
  ['xz --format=lzma a.js', ['a.js.lzma: lzma is not opened']],
  ["printf 'PAR1\\025' >a.js", ['a.js: Parquet is not opened']],
  [`(printf '%256s' ''; echo mustard; cat a.js) >b; rm a.js`, ['t0 file: b']],
])('it opens an archive, or names it: %s', async (script, found) => {
  expect(await scan({ 'a.js': KEY.join('\n') }, { script })).toEqual(found);
});

test.each([
  [{ layers: 2 }, 'gzip a.js; tar czf b a.js.gz; rm a.js.gz', ['b: a.js.gz: it is over 2 layers deep']],
  [{ entries: 2 }, `touch b c; ${ZIP} z b c a.js; rm a.js b c`, ['z: it holds too many files']],
  [{ zipBytes: 100 }, `${ZIP} z a.js; rm a.js`, ['z: it is too large for a zip']],
  [
    { bytes: 200_000 },
    '(echo; seq 99999) >>a.js; xz a.js',
    ['t0 file: a.js.xz', 'a.js.xz: it unpacks to too much'],
  ],
  [
    { bytes: 350_000 },
    `head -c 200000 /dev/zero | tr '\\0' '\\n' >b; cp b c; gzip b c; ${ZIP} z b.gz c.gz a.js; rm a.js *.gz`,
    ['z: c.gz: it unpacks to too much', 'z: it unpacks to too much'],
  ],
])('past the limit %j it stops, and says so', async (limits, script, found) => {
  expect(await scan({ 'a.js': KEY.join('\n') }, { script, limits })).toEqual(found);
});
