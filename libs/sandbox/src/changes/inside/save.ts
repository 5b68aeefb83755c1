import { createReadStream, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { constants, createGzip } from 'node:zlib';
import tar from 'tar-stream';
import { FILES, REMOVED, type SaveOrder } from '../order.js';
import { listUpward, readMounts } from './mounts.js';
import { requireNoAttributes } from './other-state.js';

const READ_WHOLE_BYTES = 256 * 1024;
/** What a byte that is not UTF-8 is read as. */
const UNREADABLE = '\uFFFD';

interface Listing {
  removed: string[];
  changed: Map<string, Stats>;
}

/** Null if it is not there. */
function look(path: string): Stats | null {
  if (path.includes(UNREADABLE)) throw new Error(`a name is not UTF-8: ${path}`);
  try {
    return lstatSync(path);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return null;
    throw error;
  }
}

function listChanges({ folders, startedMs, maxFiles, maxBytes }: SaveOrder, diff: string): Listing {
  const mounts = readMounts();
  const removed = [...folders];
  const changed = new Map<string, Stats>();
  const counted = new Set<string>();
  let bytes = 0;
  const add = (path: string, stats: Stats): void => {
    // No process is left to listen on it.
    if (stats.isSocket() || changed.has(path)) return;
    if (!stats.isFile() && !stats.isDirectory() && !stats.isSymbolicLink())
      throw new Error(`a pipe or a device was left: ${path}`);
    changed.set(path, stats);
    if (stats.isFile() && counted.size < counted.add(idOf(path, stats)).size) bytes += stats.size;
    if (changed.size > maxFiles) throw new Error(`over ${maxFiles} files and folders were changed`);
    if (bytes > maxBytes)
      throw new Error(`over ${Math.floor(maxBytes / 1024 ** 2)} MiB of files were changed`);
  };
  const addWhole = (path: string): void => {
    const stats = look(path);
    if (stats) add(path, stats);
    for (const name of stats?.isDirectory() ? readdirSync(path) : [])
      if (!mounts.has(`${path}/${name}`)) addWhole(`${path}/${name}`);
  };
  // Podman's `diff` passes over a folder that has only a new owner.
  const addTouchedFolders = (folder: string, sinceMs: number): void => {
    for (const entry of readdirSync(folder || '/', { withFileTypes: true })) {
      const path = `${folder}/${entry.name}`;
      if (!entry.isDirectory() || mounts.has(path) || path.includes(UNREADABLE)) continue;
      const stats = lstatSync(path);
      if (stats.ctimeMs > sinceMs) add(path, stats);
      addTouchedFolders(path, sinceMs);
    }
  };

  for (const line of diff.split('\n').filter(Boolean)) {
    const [, kind, path] = /^([ACD]) (\/.*)$/s.exec(line) ?? [];
    if (!path) throw new Error('a name holds a line break');
    if (path === '/' || listUpward(path).some((above) => mounts.has(above))) continue;
    const stats = look(path);
    if (kind === 'D') removed.push(path);
    else if (!stats) throw new Error(`a changed file cannot be found: ${path}`);
    // Podman lists a folder that was removed and made again as only removed.
    if (stats && kind === 'D') addWhole(path);
    else if (stats) add(path, stats);
  }
  folders.forEach(addWhole);
  if (startedMs === null) return { removed, changed };
  addTouchedFolders('', startedMs);
  // The engine mounts files such as /etc/hosts, and its `diff` does not look at them.
  for (const [path, isWritable] of mounts) {
    const stats = isWritable && path.startsWith('/etc/') ? look(path) : null;
    if (stats?.isFile() && stats.ctimeMs > startedMs) add(path, stats);
  }
  return { removed, changed };
}

/** Equal for the names of one file. */
function idOf(path: string, { nlink }: Stats): string {
  if (nlink === 1) return path;
  const { dev, ino } = lstatSync(path, { bigint: true });
  return `${dev}:${ino}`;
}

function addEntry(
  pack: tar.Pack,
  header: Partial<tar.Header> & { name: string },
  content: Buffer = Buffer.alloc(0),
): Promise<void> {
  return new Promise((resolve, reject) =>
    pack.entry(header, content, (error) => (error ? reject(error) : resolve())).on('error', reject),
  );
}

async function addEntries(pack: tar.Pack, { removed, changed }: Listing): Promise<void> {
  await addEntry(pack, { name: REMOVED }, Buffer.from(JSON.stringify(removed)));
  const firstNames = new Map<string, string>();
  // A folder comes before what it holds.
  for (const [path, stats] of [...changed].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const { mode, uid, gid, size, mtimeMs } = stats;
    // The plain header has no fractions of a second, which `make` needs, and no room for a large id.
    const pax = { mtime: (mtimeMs / 1000).toFixed(6), uid: String(uid), gid: String(gid) };
    const header = { name: FILES + path, mode: mode & 0o7777, mtime: new Date(0), pax };
    const id = stats.isFile() ? idOf(path, stats) : path;
    if (stats.isDirectory()) await addEntry(pack, { ...header, type: 'directory' });
    else if (stats.isSymbolicLink()) {
      const linkname = readlinkSync(path);
      if (linkname.includes(UNREADABLE)) throw new Error(`a link's target is not UTF-8: ${path}`);
      await addEntry(pack, { ...header, type: 'symlink', linkname });
    } else if (firstNames.has(id))
      await addEntry(pack, { ...header, type: 'link', linkname: firstNames.get(id) });
    else if (size <= READ_WHOLE_BYTES) await addEntry(pack, { ...header, type: 'file' }, readFileSync(path));
    else {
      const content = createReadStream(path, { highWaterMark: READ_WHOLE_BYTES });
      await pipeline(content, pack.entry({ ...header, type: 'file', size }));
    }
    if (id !== path && !firstNames.has(id)) firstNames.set(id, header.name);
  }
  pack.finalize();
}

/** Writes the archive, and gives its length. Throws if it could not hold all of the state. */
export async function save(order: SaveOrder, diff: string, output: Writable): Promise<number> {
  const listing = listChanges(order, diff);
  requireNoAttributes([...listing.changed].flatMap(([path, stats]) => (stats.isSymbolicLink() ? [] : path)));
  const pack = tar.pack();
  const gzip = createGzip({ level: constants.Z_BEST_SPEED, chunkSize: READ_WHOLE_BYTES });
  let length = 0;
  async function* count(pieces: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    for await (const piece of pieces) {
      length += piece.length;
      yield piece;
    }
  }
  await Promise.all([addEntries(pack, listing), pipeline(pack, gzip, count, output)]);
  return length;
}
