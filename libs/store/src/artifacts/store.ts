import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import http, { type ClientRequest, type IncomingMessage, type RequestOptions } from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { brotliCompressSync, constants, createBrotliCompress, createBrotliDecompress } from 'node:zlib';
import { Client } from 'minio';
import type { ArtifactRef, TaskPart, TaskRef } from '#libs/core/protocol';
import type { ArtifactSettings } from '#libs/host/settings';
import { errorCode, messageOf, pipeThrough, sha256Of, Vault, withTemporaryFolder } from '#libs/host/system';
import { DamagedObjectError } from './damage.js';
import { syncObjectFolders } from './minio-folder.js';

/** What is stored under this prefix is encrypted. */
const SEALED = 'sealed/';
/** What is stored under this suffix is compressed. */
const PACKED = '.br';
// Each request of a wire record repeats the one before, which this window of 16 MiB still sees, and gzip's would not.
const BROTLI = { params: { [constants.BROTLI_PARAM_LGWIN]: 24, [constants.BROTLI_PARAM_QUALITY]: 5 } };
const PART_BYTES = 16 * 1024 ** 2;
const SLOWEST_BYTES_PER_MS = 1024;
/** The time allowed for any call. An upload also gets a second for each MiB. */
const DEADLINE_MS = 30_000;
const READS_TO_CONDEMN = 2;

export const AUTHORITY_KEY = `${SEALED}authority.json`;

export function certificateKey(hash: string): string {
  return `${SEALED}certificates/${hash}.json`;
}

/** Evidence is stored by its checksum, so a repeated or stale upload can overwrite nothing. */
export function artifactKey({ name, sha256, sealed }: Omit<ArtifactRef, 'bytes'>): string {
  return `${sealed ? SEALED : ''}artifacts/${sha256}${name.endsWith('.jsonl') ? PACKED : ''}`;
}

/** A part of a wire record's readable turns. Raise the version with any change to how they are made. */
export function transcriptKey({ sha256, sealed }: ArtifactRef, part: number): string {
  return `${sealed ? SEALED : ''}transcripts/v3/${sha256}/${part}.json${PACKED}`;
}

export function taskKey({ hash, sealed }: Pick<TaskRef, 'hash' | 'sealed'>, part: TaskPart): string {
  return `${sealed ? SEALED : ''}tasks/${hash}/${part}.tar.gz`;
}

export function uploadKey(sha256: string): string {
  return `uploads/${sha256}.tar.gz`;
}

export function pieceKey(sha256: string): string {
  return `weights/${sha256}`;
}

/** The checksum that an object must have, where its key says so. */
export function checksumIn(key: string): string | null {
  return /^(?:artifacts|uploads|weights)\/([0-9a-f]{64})(?:\.tar\.gz)?$/.exec(key)?.[1] ?? null;
}

/** The checksum of what an object holds once it is decrypted and unpacked, where its key says so. */
function contentChecksumIn(key: string): string | null {
  const plain = key.startsWith(SEALED) ? key.slice(SEALED.length) : key;
  return checksumIn(plain.endsWith(PACKED) ? plain.slice(0, -PACKED.length) : plain);
}

function isEncoded(key: string): boolean {
  return key.startsWith(SEALED) || key.endsWith(PACKED);
}

/** The client reads no answer that says "try again". Its connection would stay open, and keep a command from ending. */
function sendRequest(options: RequestOptions, onAnswer: (answer: IncomingMessage) => void): ClientRequest {
  return (options.protocol === 'https:' ? https : http).request(options, (answer) => {
    if (answer.statusCode === 500 || answer.statusCode === 503) answer.resume();
    onAnswer(answer);
  });
}

class LateError extends Error {}

export class ArtifactStore {
  readonly vault: Vault;
  private readonly bucket: string;
  private readonly client: Client;

  constructor(
    private readonly settings: ArtifactSettings,
    private readonly deadlineMs: number = DEADLINE_MS,
  ) {
    const { protocol, hostname, port } = new URL(settings.TRIALFARM_S3_URL);
    this.bucket = settings.TRIALFARM_S3_BUCKET;
    this.vault = new Vault(settings.TRIALFARM_SEAL_KEY);
    this.client = new Client({
      endPoint: hostname,
      port: Number(port),
      useSSL: protocol === 'https:',
      accessKey: settings.TRIALFARM_S3_ACCESS_KEY,
      secretKey: settings.TRIALFARM_S3_SECRET_KEY,
      region: settings.TRIALFARM_S3_REGION,
      partSize: PART_BYTES,
      transport: { request: sendRequest as typeof http.request },
    });
  }

  async createBucket(): Promise<void> {
    const { bucket } = this;
    if (await this.inTime(this.client.bucketExists(bucket))) return;
    await this.inTime(this.client.makeBucket(bucket, this.settings.TRIALFARM_S3_REGION)).catch(
      (error: unknown) => {
        if (errorCode(error) !== 'BucketAlreadyOwnedByYou') throw error;
      },
    );
  }

  /** Takes only a finished file: the client rejects an empty stream of unknown size, and hangs on a broken one. */
  put(key: string, file: string): Promise<void> {
    if (!key.endsWith(PACKED)) return this.putSealing(key, file);
    return withTemporaryFolder(async (folder) => {
      const packed = join(folder, 'packed');
      await pipeline(createReadStream(file), createBrotliCompress(BROTLI), createWriteStream(packed));
      await this.putSealing(key, packed);
    });
  }

  /** For what is small. */
  async putBytes(key: string, bytes: Buffer): Promise<void> {
    const packed = key.endsWith(PACKED) ? brotliCompressSync(bytes, BROTLI) : bytes;
    const stored = key.startsWith(SEALED) ? this.vault.encrypt(packed) : packed;
    await this.putDurably(key, stored, stored.length);
  }

  /** Null if there is no such object. */
  async storedBytesOf(key: string): Promise<number | null> {
    try {
      return (await this.inTime(this.client.statObject(this.bucket, key))).size;
    } catch (error) {
      if (errorCode(error) === 'NotFound') return null;
      throw error;
    }
  }

  async has(key: string): Promise<boolean> {
    return (await this.storedBytesOf(key)) !== null;
  }

  /** It checks nothing. What is sealed or compressed can be read only from its start. */
  async get(key: string, fromByte: number = 0): Promise<Readable> {
    return this.decode(key, await this.getAsItIs(key, fromByte));
  }

  /** The stream fails with a DamagedObjectError that names `what`, at the latest in place of its end. */
  read(key: string, what: string): Readable {
    return Readable.from(this.readChecked(key, what), { objectMode: false });
  }

  /** As `read`. An attempt that ended early lacks some artifacts, which read as empty. */
  open(artifacts: ArtifactRef[], name: string): Readable {
    const artifact = artifacts.find((candidate) => candidate.name === name);
    return artifact ? this.read(artifactKey(artifact), name) : Readable.from([]);
  }

  /** Whether a copy of an object as it is stored, which has this checksum, holds what its key says. */
  async fitsKey(key: string, file: string, sha256: string): Promise<boolean> {
    const found = isEncoded(key)
      ? await sha256Of(this.decode(key, createReadStream(file))).catch(() => null)
      : sha256;
    return found !== null && found === (contentChecksumIn(key) ?? found);
  }

  /** A stream of every object's key. */
  keys(): Readable {
    return this.client.listObjectsV2(this.bucket, '', true).map(({ name }: { name: string }) => name);
  }

  /** What is sealed or compressed stays so, here and in `putAsItIs`. */
  getAsItIs(key: string, fromByte: number = 0): Promise<Readable> {
    return this.inTime(this.client.getPartialObject(this.bucket, key, fromByte));
  }

  async putAsItIs(key: string, file: string): Promise<void> {
    const { size } = await stat(file);
    const content = size === 0 ? Buffer.alloc(0) : createReadStream(file);
    try {
      await this.putDurably(key, content, size);
    } finally {
      if (!Buffer.isBuffer(content)) content.destroy();
    }
  }

  private decode(key: string, stored: Readable): Readable {
    const plain = key.startsWith(SEALED) ? this.vault.decrypt(stored) : stored;
    return key.endsWith(PACKED) ? pipeThrough(plain, createBrotliDecompress()) : plain;
  }

  private async *readChecked(key: string, what: string): AsyncIterable<Buffer> {
    const explain = async (error: unknown): Promise<never> => {
      if (errorCode(error) === 'NoSuchKey') throw new DamagedObjectError(what, 'is missing');
      if (error instanceof LateError || !(await this.failsAlone(key))) throw error;
      throw new DamagedObjectError(what, `is damaged, and cannot be read (${messageOf(error)})`);
    };
    const content = await this.get(key).catch(explain);
    const chunks = (content as AsyncIterable<Buffer, undefined>)[Symbol.asyncIterator]();
    const hash = createHash('sha256');
    try {
      // Not `for await`, whose `catch` would also get the errors of this stream's reader.
      for (let chunk; (chunk = (await chunks.next().catch(explain)).value);) {
        hash.update(chunk);
        yield chunk;
      }
    } finally {
      content.destroy();
    }
    const found = hash.digest('hex');
    if (found !== (contentChecksumIn(key) ?? found))
      throw new DamagedObjectError(what, 'does not match its checksum');
  }

  /**
   * MinIO answers for an object whose files have rotted as if it were busy, or breaks off. So damage is told from an
   * outage by reading that object in turn with another, which every farm has.
   */
  private async failsAlone(key: string): Promise<boolean> {
    const isReadable = (one: string): Promise<boolean> =>
      this.get(one)
        .then(sha256Of)
        .then(Boolean, (error: unknown) => {
          if (error instanceof LateError) throw error;
          return false;
        });
    for (let tries = 0; tries < READS_TO_CONDEMN; tries++)
      if (!(await isReadable(AUTHORITY_KEY)) || (await isReadable(key))) return false;
    return isReadable(AUTHORITY_KEY);
  }

  /** A node deletes its evidence once the ledger says that the store has it. */
  private async putDurably(key: string, content: Buffer | Readable, bytes: number): Promise<void> {
    await this.inTime(this.client.putObject(this.bucket, key, content, bytes), bytes);
    const folder = this.settings.TRIALFARM_S3_FOLDER;
    if (folder) await syncObjectFolders(folder, this.bucket, key);
  }

  private putSealing(key: string, file: string): Promise<void> {
    if (!key.startsWith(SEALED)) return this.putAsItIs(key, file);
    return withTemporaryFolder(async (folder) => {
      await this.vault.encryptFile(file, join(folder, 'sealed'));
      await this.putAsItIs(key, join(folder, 'sealed'));
    });
  }

  private async inTime<T>(call: Promise<T>, bytes: number = 0): Promise<T> {
    const ms = this.deadlineMs + bytes / SLOWEST_BYTES_PER_MS;
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      timer = setTimeout(
        () => reject(new LateError(`The artifact store did not answer within ${Math.round(ms / 1000)} s`)),
        ms,
      );
    });
    return Promise.race([call, late]).finally(() => clearTimeout(timer));
  }
}
