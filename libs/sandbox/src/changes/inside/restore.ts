import * as fs from 'node:fs';
import { dirname } from 'node:path';
import type { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import tar from 'tar-stream';
import { FILES, REMOVED } from '../order.js';
import { listUpward, readMounts } from './mounts.js';

const mounts = readMounts();
const holdingMounts = new Set([...mounts.keys()].flatMap(listUpward));

/** A mount point stays, and is emptied if it can be written. */
function remove(path: string): void {
  if (!holdingMounts.has(path)) return fs.rmSync(path, { recursive: true, force: true });
  if (mounts.get(path) !== false && fs.lstatSync(path).isDirectory())
    for (const name of fs.readdirSync(path)) remove(`${path}/${name}`);
}

function setProperties(path: string, { type, mode, pax }: tar.Header): void {
  const { uid, gid, mtime } = pax as Record<'uid' | 'gid' | 'mtime', string>;
  // Without root there is one user, whose id may differ from node to node. A new owner clears the set-id bits.
  if (process.getuid?.() === 0) fs.lchownSync(path, Number(uid), Number(gid));
  if (type !== 'symlink') fs.chmodSync(path, mode);
  fs.lutimesSync(path, mtime, mtime);
}

async function writeFile(path: string, content: AsyncIterable<Buffer>): Promise<void> {
  const descriptor = fs.openSync(path, 'w', 0o600);
  for await (const piece of content) fs.writeFileSync(descriptor, piece);
  fs.closeSync(descriptor);
}

async function writeEntries(entries: tar.Extract): Promise<void> {
  const folders: [string, tar.Header][] = [];
  for await (const entry of entries) {
    const { name, type, linkname } = entry.header;
    if (name === REMOVED) {
      for (const path of (await json(entry)) as string[]) remove(path);
      continue;
    }
    const path = name.slice(FILES.length);
    if (type !== 'directory' || !fs.lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) remove(path);
    fs.mkdirSync(type === 'directory' ? path : dirname(path), { recursive: true });
    if (type === 'file') await writeFile(path, entry as AsyncIterable<Buffer>);
    else if (type === 'symlink') fs.symlinkSync(linkname, path);
    else if (type === 'link') fs.linkSync(linkname.slice(FILES.length), path);
    if (type === 'directory') folders.push([path, entry.header]);
    else setProperties(path, entry.header);
    entry.resume();
  }
  // Filling a folder changes its time, and may need more rights than its mode gives.
  for (const [path, header] of folders.reverse()) setProperties(path, header);
}

/** Lays an archive of changes over the files that are there. */
export async function restore(archive: Readable): Promise<void> {
  const entries = tar.extract();
  await Promise.all([writeEntries(entries), pipeline(archive, createGunzip(), entries)]);
}
