import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { pipeline as pour } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import tar from 'tar-stream';
import which from 'which';
import yauzl from 'yauzl';
import { withTemporaryFolder } from '#libs/host/system';

export interface ArchiveLimits {
  layers: number;
  /** These two count over all layers of one file, so that layers cannot multiply them. */
  bytes: number;
  entries: number;
  /** A zip's index is at its end, so it is first copied to the temporary folder. */
  zipBytes: number;
}

export const ARCHIVE_LIMITS: ArchiveLimits = {
  layers: 6,
  bytes: 8 * 1024 ** 3,
  entries: 1_000_000,
  zipBytes: 2 * 1024 ** 3,
};

/** A tar file's mark ends here. */
const HEAD_BYTES = 265;
/** A zip ends in a record of this length, unless it has a comment. */
const ZIP_END = { mark: /^504b0506/, bytes: 22 };
/** How each kind begins, in hexadecimal. */
const MARKS = {
  gzip: /^1f8b08/,
  zip: /^504b0304/,
  xz: /^fd377a585a00/,
  zstd: /^(28b52ffd|5.2a4d18)/,
  bzip2: /^425a683.314159/,
  '7z': /^377abcaf271c/,
  rar: /^526172211a07/,
  lz4: /^04224d18/,
  lzma: /^5d0000..0.(ff){8}/,
  lzip: /^4c5a495001/,
  compress: /^1f9d/,
  // Such as git's loose objects.
  zlib: /^78(01|9c|da)/,
  'a git pack': /^5041434b0000000[23]/,
  'a git bundle': /^2320763[23]206769742062756e646c650a/,
  deb: /^213c617263683e0a64656269616e/,
  rpm: /^edabeedb/,
  Parquet: /^5041523115/,
  tar: /^.{514}7573746172(00|202000)/,
};
type Kind = keyof typeof MARKS;

type Content = AsyncIterable<Buffer>;

export interface Visitor {
  read(content: Content | Buffer[], where: string): Promise<void>;
  /** An archive that could not be read to its end. */
  passOver(where: string, why: string): void;
}

/** Its errors come out where `target` is read. */
function feed<Target extends NodeJS.WritableStream>(content: Content, target: Target): Target {
  pipeline(Readable.from(content), target, () => undefined);
  return target;
}

async function* unpackWith(program: string, content: Content): Content {
  // An xz file says itself how much memory it needs. The other two programs have limits of their own.
  const env = { ...process.env, XZ_OPT: '--memlimit=1GiB' };
  const child = spawn(program, ['-dc'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
  const closed = once(child, 'close');
  feed(content, child.stdin);
  try {
    yield* child.stdout;
    if ((await closed)[0] !== 0) throw new Error(`${program} failed`);
  } finally {
    child.kill();
  }
}

/** The search of one file, through all its layers. Nothing is written under a name that an archive gives. */
export class ArchiveWalk {
  private bytes = 0;
  private entries = 0;

  constructor(
    private readonly visitor: Visitor,
    private readonly limits: ArchiveLimits,
  ) {}

  /** Visits a file, or else what it holds. It reads `source` to its end. */
  async visit(source: Content, where: string, layer: number = 0): Promise<void> {
    const chunks = source[Symbol.asyncIterator]();
    const next = async (): Promise<Buffer | undefined> => (await chunks.next()).value as Buffer | undefined;
    let head: Buffer = Buffer.alloc(0);
    for (let chunk; head.length < HEAD_BYTES && (chunk = await next());) head = Buffer.concat([head, chunk]);
    let tail: Buffer = Buffer.alloc(0);
    async function* whole(): Content {
      for (let chunk: Buffer | undefined = head; chunk; chunk = await next()) {
        tail = Buffer.concat([tail, chunk.subarray(-ZIP_END.bytes)]).subarray(-ZIP_END.bytes);
        yield chunk;
      }
    }

    const start = head.toString('hex', 0, HEAD_BYTES);
    const kind = (Object.keys(MARKS) as Kind[]).find((name) => MARKS[name].test(start));
    const obstacle = kind && (await this.findObstacle(kind, layer));
    if (obstacle) this.visitor.passOver(where, obstacle);
    if (!kind || obstacle) await this.visitor.read(whole(), where);
    else if (kind === 'tar') await this.visitTar(whole(), where, layer + 1);
    else if (kind === 'zip') await this.visitZip(whole(), where, layer + 1);
    else {
      const inflated = kind === 'gzip' ? feed(whole(), createGunzip()) : unpackWith(kind, whole());
      await this.visit(this.bound(inflated, where), where, layer + 1);
    }
    while (await next());
    // Such as a program that unpacks itself.
    if (!kind && head.length > ZIP_END.bytes && ZIP_END.mark.test(tail.toString('hex')))
      this.visitor.passOver(where, 'it holds a zip behind other content');
  }

  private async findObstacle(kind: Kind, layer: number): Promise<string | null> {
    if (layer >= this.limits.layers) return `it is over ${this.limits.layers} layers deep`;
    if (['gzip', 'tar', 'zip'].includes(kind)) return null;
    if (!['xz', 'zstd', 'bzip2'].includes(kind)) return `${kind} is not opened`;
    return (await which(kind, { nothrow: true })) ? null : `${kind} is not installed`;
  }

  /** Says so if the file has used up its limits. */
  private isSpent(where: string): boolean {
    const { bytes, entries } = this.limits;
    if (this.bytes > bytes) this.visitor.passOver(where, 'it unpacks to too much');
    else if (this.entries > entries) this.visitor.passOver(where, 'it holds too many files');
    return this.bytes > bytes || this.entries > entries;
  }

  /** What precedes a break or a limit is still worth searching. A tar's entries were counted with the tar. */
  private async *bound(content: Content, where: string, isCounted: boolean = false): Content {
    try {
      for await (const chunk of content) {
        yield chunk;
        if (!isCounted) this.bytes += chunk.length;
        if (this.isSpent(where)) return;
      }
    } catch {
      this.visitor.passOver(where, 'it is damaged');
    }
  }

  private async visitTar(content: Content, where: string, layer: number): Promise<void> {
    try {
      for await (const entry of feed(content, tar.extract())) {
        this.entries++;
        if (this.isSpent(where)) return;
        const { name, linkname } = entry.header;
        await this.visitor.read([Buffer.from(`${name}\n${linkname ?? ''}`)], `the name of ${where}: ${name}`);
        await this.visit(this.bound(entry as Content, where, true), `${where}: ${name}`, layer);
      }
    } catch {
      this.visitor.passOver(where, 'it is damaged');
    }
  }

  private visitZip(content: Content, where: string, layer: number): Promise<void> {
    const { zipBytes } = this.limits;
    let bytes = 0;
    async function* untilTooLarge(): Content {
      for await (const chunk of content) {
        if ((bytes += chunk.length) > zipBytes) return;
        yield chunk;
      }
    }
    return withTemporaryFolder(async (folder) => {
      const file = join(folder, 'zip');
      await pour(untilTooLarge(), createWriteStream(file));
      if (bytes > zipBytes) return this.visitor.passOver(where, 'it is too large for a zip');
      await this.visitZipFile(file, where, layer).catch(() => this.visitor.passOver(where, 'it is damaged'));
    });
  }

  private async visitZipFile(file: string, where: string, layer: number): Promise<void> {
    // With names as bytes, it takes an odd one too, such as ../a.
    const zip = await yauzl.openPromise(file, { decodeStrings: false });
    await this.visitor.read([Buffer.from(zip.comment)], `the comment of ${where}`);
    for await (const entry of zip.eachEntry()) {
      this.entries++;
      if (this.isSpent(where)) return;
      const inner = `${where}: ${entry.fileNameRaw.toString()}`;
      await this.visitor.read(
        [entry.fileNameRaw, Buffer.from('\n'), entry.fileCommentRaw],
        `the name of ${inner}`,
      );
      if (entry.canDecodeFileData())
        await this.visit(this.bound(await zip.openReadStreamPromise(entry), where), inner, layer);
      else
        this.visitor.passOver(inner, entry.isEncrypted() ? 'it is encrypted' : 'its compression is unknown');
    }
  }
}
