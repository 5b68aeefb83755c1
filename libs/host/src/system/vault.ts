import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  type DecipherGCM,
  hash,
  randomBytes,
} from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
/** The nonce and the authentication tag, before the content. */
const HEADER_BYTES = NONCE_BYTES + 16;

/** Encrypts what is sealed. */
export class Vault {
  private readonly key: Buffer;

  constructor(secret: string) {
    this.key = hash('sha256', secret, 'buffer');
  }

  /** The secret of the vault in which a node conceals its results for workflows' histories. It opens nothing else. */
  deriveNodeSecret(node: string): string {
    return createHmac('sha256', this.key).update(`histories of ${node}`).digest('hex');
  }

  async encryptFile(source: string, target: string): Promise<void> {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.key, nonce);
    await pipeline(createReadStream(source), cipher, createWriteStream(target, { start: HEADER_BYTES }));
    await writeFile(target, Buffer.concat([nonce, cipher.getAuthTag()]), { flag: 'r+' });
  }

  /** The stream fails at its end if the content was changed, or the key is another. */
  decrypt(stored: Readable): Readable {
    return Readable.from(this.plainChunks(stored), { objectMode: false });
  }

  encrypt(plain: Buffer): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.key, nonce);
    const content = [cipher.update(plain), cipher.final()];
    return Buffer.concat([nonce, cipher.getAuthTag(), ...content]);
  }

  conceal(text: string): string {
    return this.encrypt(Buffer.from(text)).toString('base64');
  }

  reveal(concealed: string): string {
    const bytes = Buffer.from(concealed, 'base64');
    const decipher = this.decipherFor(bytes);
    return Buffer.concat([decipher.update(bytes.subarray(HEADER_BYTES)), decipher.final()]).toString();
  }

  private decipherFor(header: Buffer): DecipherGCM {
    return createDecipheriv(CIPHER, this.key, header.subarray(0, NONCE_BYTES)).setAuthTag(
      header.subarray(NONCE_BYTES, HEADER_BYTES),
    );
  }

  private async *plainChunks(stored: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    let head = Buffer.alloc(0);
    let decipher: DecipherGCM | null = null;
    for await (const chunk of stored) {
      if (decipher) yield decipher.update(chunk);
      else if ((head = Buffer.concat([head, chunk])).length >= HEADER_BYTES)
        yield (decipher = this.decipherFor(head)).update(head.subarray(HEADER_BYTES));
    }
    if (!decipher) throw new Error('A sealed object is cut short');
    yield decipher.final();
  }
}
