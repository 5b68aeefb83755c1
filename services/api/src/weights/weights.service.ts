import { BadRequestException, Injectable, NotFoundException } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { pieceKey } from '#libs/store/artifacts';
import { findPushedFiles, recordWeights } from '#libs/store/ledger';
import { PIECE_BYTES, type WeightsPush } from '#libs/core/protocol';
import type { Weights } from '#libs/core/spec';
import { Backends } from '../backends.js';
import type { Content } from '../files/transfer.js';

/** Long enough to read a header, also for a question that has given up waiting. */
const LENT_MS = 60_000;

@Injectable()
export class WeightsService {
  private readonly lent = new LRUCache<string, true>({ ttl: LENT_MS, ttlAutopurge: true });

  constructor(private readonly backends: Backends) {}

  /** Lets a node read weights that it is asked about, and has no work for. */
  lend(node: string, { hash }: Weights): void {
    this.lent.set(`${node} ${hash}`, true);
  }

  isLent(node: string, hash: string): boolean {
    return this.lent.has(`${node} ${hash}`);
  }

  async missing(pieces: string[]): Promise<string[]> {
    const missing: string[] = [];
    for (const piece of pieces) if (!(await this.backends.store.has(pieceKey(piece)))) missing.push(piece);
    return missing;
  }

  async name(push: WeightsPush): Promise<Weights> {
    for (const { name, pieces } of push.files) {
      if ((await this.missing(pieces)).length > 0)
        throw new BadRequestException(`Pieces of ${name} have not been pushed`);
    }
    return recordWeights(this.backends.ledger, push);
  }

  /** One file of pushed weights, from a byte on. */
  async read(hash: string, index: number, fromByte: number): Promise<Content> {
    const { ledger, store } = this.backends;
    const file = (await findPushedFiles(ledger, hash))[index];
    if (!file || fromByte >= file.bytes) throw new NotFoundException('No such weights have been pushed');
    const pieces = file.pieces.slice(Math.floor(fromByte / PIECE_BYTES));
    if ((await this.missing(pieces.slice(0, 1))).length > 0)
      throw new NotFoundException(`The artifact store has lost part of ${file.name}. Push it again.`);
    async function* chunks(): AsyncGenerator<Buffer> {
      for (const [position, piece] of pieces.entries())
        yield* (await store.get(
          pieceKey(piece),
          position === 0 ? fromByte % PIECE_BYTES : 0,
        )) as AsyncIterable<Buffer>;
    }
    return { bytes: file.bytes - fromByte, chunks: chunks() };
  }
}
