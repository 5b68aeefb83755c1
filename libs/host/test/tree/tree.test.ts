import { execFileSync } from 'node:child_process';
import { createWriteStream, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import tar from 'tar-stream';
import { expect, test } from 'vitest';
import { hashTree, overlay, packTree, scanTree, unpackTree, writeTree } from '#libs/host/tree';
import { folderWith } from '../../../../test/support/files.js';

const LIMITS = { maxFiles: 100, maxBytes: 1024 ** 2 };

function madeBy(script) {
  const folder = folderWith();
  execFileSync('sh', ['-ec', script], { cwd: folder });
  return folder;
}

async function archiveOf(entries) {
  const file = join(folderWith(), 'a.tar.gz');
  const pack = tar.pack();
  for (const { content, ...header } of entries) pack.entry(header, content ?? (header.type ? undefined : ''));
  pack.finalize();
  await pipeline(pack, createGzip(), createWriteStream(file));
  return file;
}

test('a tree survives packing whole: contents, executable bits, links and odd names', async () => {
  const folder =
    madeBy(`mkdir -p d/e; echo 1 >d/e/f; : >empty; echo 2 >run; chmod +x run; ln -s /etc/passwd out
    echo 3 >'ü -\n$x'; echo 4 >${'n'.repeat(200)}; head -c 300000 /dev/urandom >big`);
  const { tree } = await scanTree(folder, LIMITS);
  const scratch = folderWith();
  await packTree(tree, join(scratch, 'a'));
  await unpackTree(join(scratch, 'a'), join(scratch, 'copy'), LIMITS);
  const copy = (await scanTree(join(scratch, 'copy'), LIMITS)).tree;
  expect(copy.size).toBe(7);
  expect(copy.get('out')).toEqual({ kind: 'link', target: '/etc/passwd' });
  expect(hashTree(copy)).toBe(hashTree(tree));
});

test('a scan opens no pipe, follows no link, drops .git, and says what it left out', async () => {
  const folder = madeBy(`mkfifo pipe; ln -s / root; mkdir -p a/.git; echo >a/.git/HEAD; truncate -s 1T huge
    echo >small; echo >"$(printf 'bad\\377')"; mkdir locked; echo >locked/file; chmod 0 locked/file locked`);
  const { tree, leftOut } = await scanTree(folder, { ...LIMITS, unlock: true });
  expect([...tree.keys()].sort()).toEqual(['locked/file', 'root', 'small']);
  expect(leftOut.map(({ path }) => path).sort()).toEqual(['bad\ufffd', 'huge', 'pipe']);
});

test('past the limit on files, a scan keeps the shallow ones', async () => {
  const { tree, leftOut } = await scanTree(madeBy('mkdir -p a/b; echo >z; cd a/b; touch $(seq 200)'), LIMITS);
  expect(tree.has('z')).toBe(true);
  expect(leftOut).toEqual([{ path: 'a/b', reason: 'past the limit of 100 files and folders' }]);
});

test('an overlay never puts a path below a file or a link', () => {
  const tree = (...paths) => new Map(paths.map((path) => [path, {}]));
  expect([...overlay(tree('link', 'dir/a', 'kept'), tree('link/file', 'dir')).keys()].sort()).toEqual([
    'dir',
    'kept',
    'link/file',
  ]);
});

test.each([
  ['a path that climbs', [{ name: '../escaped' }], /not a relative path/],
  ['an absolute path', [{ name: '/escaped' }], /not a relative path/],
  [
    'a file below a link',
    [{ name: 'up', type: 'symlink', linkname: '..' }, { name: 'up/escaped' }],
    /collides/,
  ],
  [
    'a file over a link',
    [{ name: 'up', type: 'symlink', linkname: '../escaped' }, { name: 'up' }],
    /collides/,
  ],
  ['a hard link', [{ name: 'a', type: 'link', linkname: '../escaped' }], /neither a file nor/],
  [
    'too many files',
    Array.from({ length: 101 }, (_, index) => ({ name: `f${index}` })),
    /more than 100 files/,
  ],
  ['too many bytes', [{ name: 'a', content: Buffer.alloc(2 * 1024 ** 2) }], /more than 1 MiB/],
])('an archive with %s is refused', async (_, entries, cause) => {
  const folder = folderWith();
  await expect(unpackTree(await archiveOf(entries), join(folder, 'inside'), LIMITS)).rejects.toThrow(cause);
  expect(existsSync(join(folder, 'escaped'))).toBe(false);
});

test('an archive that was cut short is refused, and one made by tar is read', async () => {
  const folder = madeBy('mkdir -p in/d; head -c 300000 /dev/urandom >in/d/f; tar czf a.tgz -C in .');
  await unpackTree(join(folder, 'a.tgz'), join(folder, 'whole'), LIMITS);
  expect(readFileSync(join(folder, 'whole/d/f'))).toHaveLength(300_000);
  writeFileSync(join(folder, 'a.tgz'), readFileSync(join(folder, 'a.tgz')).subarray(0, 200_000));
  await expect(unpackTree(join(folder, 'a.tgz'), join(folder, 'cut'), LIMITS)).rejects.toThrow(/not a whole/);
});

test('a sparse file stays sparse, and whole, through a copy and an archive', async () => {
  const limits = { maxFiles: 10, maxBytes: 1024 ** 3 };
  const folder = madeBy('echo start >holes; truncate -s 4M holes; echo middle >>holes; truncate -s 8M holes');
  const { tree } = await scanTree(folder, limits);
  const out = folderWith();
  await writeTree(tree, join(out, 'copy'));
  await packTree(tree, join(out, 'archive'));
  await unpackTree(join(out, 'archive'), join(out, 'unpacked'), limits);
  for (const name of ['copy', 'unpacked']) {
    expect(hashTree((await scanTree(join(out, name), limits)).tree)).toBe(hashTree(tree));
    expect(statSync(join(out, name, 'holes')).blocks * 512).toBeLessThan(1024 ** 2);
  }
});

test('past the limit on files, a scan keeps the folders that come first, however deep', async () => {
  const folder = madeBy('mkdir -p many src/deep; touch src/deep/fix; cd many; touch 1 2 3 4 5 6');
  const { tree, folders } = await scanTree(folder, {
    ...LIMITS,
    maxFiles: 6,
    first: new Set(['src', 'src/deep']),
  });
  expect([tree.has('src/deep/fix'), folders]).toEqual([true, ['', 'src', 'src/deep', 'many']]);
});

test('a large file that would not shrink is packed as it is, unless the bytes must be stable', async () => {
  const limits = { maxFiles: 10, maxBytes: 1024 ** 3 };
  const folder = madeBy('head -c 17000000 /dev/urandom >dense; head -c 1000000 /dev/zero >zeros');
  const { tree } = await scanTree(folder, limits);
  const out = folderWith();
  await packTree(tree, join(out, 'quick'));
  await packTree(tree, join(out, 'stable'), { isStable: true });
  expect(statSync(join(out, 'quick')).size).toBeGreaterThan(18e6);
  expect(statSync(join(out, 'stable')).size).toBeLessThan(17.1e6);
  await unpackTree(join(out, 'quick'), join(out, 'unpacked'), limits);
  expect(hashTree((await scanTree(join(out, 'unpacked'), limits)).tree)).toBe(hashTree(tree));
});
