import { createHmac, timingSafeEqual } from 'node:crypto';

const MARK_BYTES = 32;

/**
 * Whoever shows a task's token to Temporal may report the task's result, and a token can be made from the task's ids.
 * So a node gets each token with a mark of its own. The marks need no memory, and outlast a restart of the API.
 */
export class TaskTokens {
  constructor(
    private readonly secret: string,
    private readonly node: string,
  ) {}

  mark(token: Uint8Array): Buffer {
    return Buffer.concat([this.markOf(token), token]);
  }

  /** Temporal's own token. Null if this node was not given it. */
  unmark(marked: Uint8Array): Uint8Array | null {
    if (marked.length <= MARK_BYTES) return null;
    const token = marked.subarray(MARK_BYTES);
    return timingSafeEqual(marked.subarray(0, MARK_BYTES), this.markOf(token)) ? token : null;
  }

  private markOf(token: Uint8Array): Buffer {
    return createHmac('sha256', this.secret).update(`task token of ${this.node}\n`).update(token).digest();
  }
}
