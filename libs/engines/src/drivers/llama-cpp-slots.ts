// Under `overlap`, each attempt has slots of its own in one llama-server, and so a prompt cache of its own.

import { greatest, least, range } from 'd3-array';
import pLimit from 'p-limit';
import { dialectAt, type Json } from '#libs/analysis/wire';
import type { SlotClaim, SlotOwner } from '#libs/engines/gateway';
import { withDeadline } from '#libs/host/system';
import { Api } from './api.js';

/** The server then gives a request that names no slot the one that was used longest ago. */
export const BY_LAST_USE = ['--slot-prompt-similarity', '0'];
/** The server's own default: a prompt goes to a slot that holds at least this share of it. */
const SIMILAR_SHARE = 0.1;
/** The server notices a closed connection within a second, or after the batch that it is evaluating. */
const WIND_DOWN_MS = 30_000;
const NEVER = new AbortController().signal;

/** An empty prompt waits until the slot is free, and marks it as just used. Its cache stays as it is. */
export async function touchSlot(api: Api, slot: number): Promise<void> {
  await api.send('POST', '/completion', { prompt: [[]], n_predict: 0, id_slot: slot });
}

function textOf({ system, instructions, tools, messages, input }: Json): string {
  return JSON.stringify([system, instructions, tools, messages, input]);
}

function measureSharedStart(prompt: string, other: string): number {
  let length = 0;
  while (length < prompt.length && prompt[length] === other[length]) length++;
  return length / prompt.length;
}

interface Slot {
  id: number;
  isClaimed: boolean;
  prompt: string;
  usedAtMs: number;
}

/** One attempt's slots. Its requests meet them as they would meet a server that had no others. */
export class OwnSlots implements SlotOwner {
  private readonly slots: Slot[];
  private readonly whenFree;
  /** The order of last use must not change between the touches for a request and its start. */
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly root: string,
    ids: number[],
    private readonly total: number,
  ) {
    this.slots = ids.map((id) => ({ id, isClaimed: false, prompt: '', usedAtMs: 0 }));
    this.whenFree = pLimit(ids.length);
  }

  get count(): number {
    return this.slots.length;
  }

  claim(path: string, body: Json, signal: AbortSignal): Promise<SlotClaim> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const giveUp = (): void => reject(new Error('It was closed while it waited for a slot'));
      signal.addEventListener('abort', giveUp, { once: true });
      this.whenFree(async () => {
        const slot = await this.inTurn(() => this.take(path, body, signal));
        signal.removeEventListener('abort', giveUp);
        // Several choices would each take a slot. The server refuses more of them than it has slots.
        const choices = Number(body.n_cmpl ?? body.n) > 1 && { n_cmpl: this.total + 1 };
        if (!signal.aborted)
          await new Promise<void>((release) =>
            resolve({ fields: { id_slot: slot.id, ...choices }, release }),
          );
        Object.assign(slot, { isClaimed: false, usedAtMs: performance.now() });
      }).catch(reject);
    });
  }

  async windDown(): Promise<void> {
    const touchIdle = async (signal: AbortSignal): Promise<void> => {
      for (const { id, isClaimed } of this.slots)
        if (!isClaimed) await touchSlot(new Api(this.root, signal), id);
    };
    // A server that has hung or died fails the next request.
    await this.inTurn(() => withDeadline(WIND_DOWN_MS, NEVER, touchIdle)).catch(() => undefined);
  }

  private async take(path: string, body: Json, signal: AbortSignal): Promise<Slot> {
    signal.throwIfAborted();
    const free = this.slots.filter(({ isClaimed }) => !isClaimed);
    const prompt = this.count > 1 ? textOf(body) : '';
    const shareIn = (slot: Slot): number => measureSharedStart(prompt, slot.prompt);
    const similar = free.filter((slot) => shareIn(slot) > SIMILAR_SHARE);
    const slot = (greatest(similar, shareIn) ?? least(free, ({ usedAtMs }) => usedAtMs)) as Slot;
    // The server drops `id_slot` from a request in this dialect, so the slot is made the one used longest ago.
    if (dialectAt(path)?.name === 'messages') {
      const spared = [slot, ...this.slots.filter(({ isClaimed }) => isClaimed)].map(({ id }) => id);
      const api = new Api(this.root, signal);
      for (const id of [slot.id, ...range(this.total).filter((other) => !spared.includes(other))])
        await touchSlot(api, id);
    }
    return Object.assign(slot, { isClaimed: true, prompt });
  }
}
