// Compares the replies that were written beside other attempts' busy tools with those that were not.

import { least, median } from 'd3-array';
import type { ExchangeOutline, Reply } from '#libs/analysis/wire';
import type { OverlapRecord } from '#libs/core/protocol';

const QUIET_CORES = 0.1;
const BUSY_CORES = 0.25;
const LEAST_TOKENS = 16;
const REPLIES_KEPT = 500;
/** Decoding slows down with the depth of the context, so only replies this near are compared. */
const NEAR = { share: 0.15, tokens: 1024 };

export interface Decode {
  depthTokens: number;
  tokens: number;
  ms: number;
  /** What the other attempts' sandboxes used meanwhile. */
  neighbourCores: number;
}

/** Null for a reply that is too short, or whose time in decoding is not known. */
export function readDecode(exchange: ExchangeOutline, reply: Reply, neighbourCores: number): Decode | null {
  const { usage, auxiliary, firstTokenMs, lastByteMs } = exchange;
  const ms = reply.timings?.decodeMs ?? (firstTokenMs === null ? 0 : Number(lastByteMs) - firstTokenMs);
  if (auxiliary || !usage || usage.completionTokens < LEAST_TOKENS || ms <= 0) return null;
  return { depthTokens: usage.promptTokens, tokens: usage.completionTokens - 1, ms, neighbourCores };
}

/** The undisturbed replies of one loaded model. */
export class QuietDecodes {
  private readonly decodes: Decode[] = [];

  add(decode: Decode): void {
    if (decode.neighbourCores < QUIET_CORES && this.decodes.push(decode) > REPLIES_KEPT) this.decodes.shift();
  }

  /** Replies that were faster than expected count against the slower ones, so that noise cancels out. */
  compare(decodes: Decode[]): Pick<OverlapRecord, 'slowDecodeMs' | 'uncomparedDecodeMs'> {
    let slowMs = 0;
    let uncomparedMs = 0;
    for (const { depthTokens, tokens, ms, neighbourCores } of decodes) {
      if (neighbourCores < BUSY_CORES) continue;
      const msPerToken = this.expectMsPerToken(depthTokens);
      if (msPerToken === undefined) uncomparedMs += ms;
      else slowMs += ms - msPerToken * tokens;
    }
    return { slowDecodeMs: Math.max(0, Math.round(slowMs)), uncomparedDecodeMs: Math.round(uncomparedMs) };
  }

  /** A deeper reply is no faster, so the nearest of those can only understate a loss. */
  private expectMsPerToken(depth: number): number | undefined {
    const reach = Math.max(NEAR.tokens, NEAR.share * depth);
    const near = this.decodes.filter(({ depthTokens }) => Math.abs(depthTokens - depth) <= reach);
    const deeper = this.decodes.filter(({ depthTokens }) => depthTokens > depth);
    const compared = near.length > 0 ? near : [least(deeper, ({ depthTokens }) => depthTokens) ?? []].flat();
    return median(compared, ({ ms, tokens }) => ms / tokens);
  }
}
