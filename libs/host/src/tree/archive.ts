import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { constants, createGunzip, createGzip, deflateRawSync } from 'node:zlib';
import tar from 'tar-stream';
import { messageOf } from '#libs/host/system';
import { FILES_AT_ONCE, mapInBatches } from './batches.js';
import { countBytes, type Entry, type Tree, type TreeLimits } from './tree.js';
import { BadTreeError, modeOf, TreeWriter } from './write.js';

/** Each piece costs zlib a turn in another thread, which is more than a small file's compression. */
const PIECE_BYTES = 256 * 1024;
const UNPACKED_PIECE_BYTES = 64 * 1024;
const LARGE_FILE_BYTES = 16 * 1024 ** 2;
const SAMPLE_BYTES = 64 * 1024;
/** Where in a large file the samples lie. */
const SAMPLED_AT = [0.1, 0.5, 0.9];
const MOSTLY = 0.9;

async function addEntry(pack: tar.Pack, name: string, entry: Entry, content: Buffer | null): Promise<void> {
  const header = { name, mtime: new Date(0) };
  if (entry.kind === 'link') return void pack.entry({ ...header, type: 'symlink', linkname: entry.target });
  const file = { ...header, size: entry.bytes, mode: modeOf(entry.executable) };
  if (content?.length !== entry.bytes) return pipeline(createReadStream(entry.source), pack.entry(file));
  await new Promise((resolve, reject) =>
    pack.entry(file, content, (error) => (error ? reject(error) : resolve(null))).on('error', reject),
  );
}

async function addEntries(tree: Tree, pack: tar.Pack): Promise<void> {
  const sorted = [...tree].sort(([a], [b]) => (a < b ? -1 : 1));
  for (let start = 0; start < sorted.length; start += FILES_AT_ONCE) {
    const batch = sorted.slice(start, start + FILES_AT_ONCE);
    const contents = await mapInBatches(batch, async ([, entry]) =>
      entry.kind === 'file' && entry.bytes <= PIECE_BYTES ? readFile(entry.source) : null,
    );
    for (const [index, [name, entry]] of batch.entries())
      await addEntry(pack, name, entry, contents[index] ?? null);
  }
  pack.finalize();
}

async function* joinPieces(pieces: AsyncIterable<unknown>): AsyncIterable<Buffer> {
  let held: Buffer[] = [];
  let bytes = 0;
  for await (const piece of pieces as AsyncIterable<Buffer>) {
    held.push(piece);
    if ((bytes += piece.length) < PIECE_BYTES) continue;
    yield Buffer.concat(held);
    held = [];
    bytes = 0;
  }
  yield Buffer.concat(held);
}

/** gzip takes half a minute for a gigabyte of weights, media or archives, and saves nothing. */
async function isWorthCompressing(tree: Tree): Promise<boolean> {
  let denseBytes = 0;
  for (const entry of tree.values()) {
    if (entry.kind !== 'file' || entry.bytes < LARGE_FILE_BYTES) continue;
    for (const share of SAMPLED_AT) {
      const start = Math.floor(share * entry.bytes);
      const sample = await buffer(createReadStream(entry.source, { start, end: start + SAMPLE_BYTES - 1 }));
      if (deflateRawSync(sample).length > MOSTLY * SAMPLE_BYTES)
        denseBytes += entry.bytes / SAMPLED_AT.length;
    }
  }
  return denseBytes <= MOSTLY * countBytes(tree);
}

/** Writes a .tar.gz. With `isStable`, equal trees give equal bytes, also in every version of Trialfarm. */
export async function packTree(
  tree: Tree,
  file: string,
  { isStable = false }: { isStable?: boolean } = {},
): Promise<void> {
  const isCompressed = isStable || (await isWorthCompressing(tree));
  const gzip = createGzip(isCompressed ? {} : { level: constants.Z_NO_COMPRESSION, chunkSize: PIECE_BYTES });
  const pack = tar.pack();
  const adding = addEntries(tree, pack).catch((error: unknown) => pack.destroy(error as Error));
  await Promise.all([adding, pipeline(joinPieces(pack), gzip, createWriteStream(file, { mode: 0o600 }))]);
}

async function writeEntries(entries: tar.Extract, root: string, limits: TreeLimits): Promise<void> {
  const writer = new TreeWriter(root);
  let files = 0;
  let bytes = 0;
  for await (const entry of entries) {
    const { name, type, size = 0, mode = 0, linkname } = entry.header;
    bytes += size;
    if (++files > limits.maxFiles) throw new BadTreeError(`it holds more than ${limits.maxFiles} files`);
    if (bytes > limits.maxBytes)
      throw new BadTreeError(`it holds more than ${limits.maxBytes / 1024 ** 2} MiB`);
    if (type === 'file') await writer.file(name, entry as AsyncIterable<Buffer>, (mode & 0o100) !== 0);
    else if (type === 'symlink' && linkname) await writer.link(name, linkname);
    else if (type !== 'directory')
      throw new BadTreeError(`${JSON.stringify(name)} is neither a file nor a symbolic link`);
    entry.resume();
  }
  await writer.writeLinks();
}

/** Unpacks a .tar.gz that is not trusted into a new folder. */
export async function unpackTree(file: string, root: string, limits: TreeLimits): Promise<void> {
  await mkdir(root, { recursive: true });
  const entries = tar.extract();
  const [written, read] = await Promise.allSettled([
    writeEntries(entries, root, limits),
    pipeline(createReadStream(file), createGunzip({ chunkSize: UNPACKED_PIECE_BYTES }), entries),
  ]);
  const failure = [written, read].find((result) => result.status === 'rejected');
  if (!failure) return;
  const error = failure.reason as NodeJS.ErrnoException;
  // A failed system call, such as a full disk, is our trouble and not the archive's.
  if (error instanceof BadTreeError || error.syscall) throw error;
  throw new BadTreeError(`it is not a whole .tar.gz archive (${messageOf(error)})`);
}
