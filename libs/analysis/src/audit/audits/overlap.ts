// What taking turns with other attempts did to this one.

import { ARTIFACT, isStretched, sumStretchMs } from '#libs/core/protocol';
import { sumOf } from '#libs/core/collections';
import { isAnswered, mainThread, type Turn } from '#libs/analysis/wire';
import { atExchange, type Audit, counted, type WireEvidence } from '../audit.js';

/** A cache is kept in blocks, and a template may write the end of a prompt anew. */
const HARMLESS_TOKENS = 256;
/** A gain of this much counts in any attempt, and one of this share in a short attempt. */
const HARMLESS_GAIN = { ms: 1000, share: 0.05 };

function inSeconds(ms: number): string {
  return `${(ms / 1000).toFixed(1)} s`;
}

export const overlapTimeout: Audit<WireEvidence> = {
  code: 'OVERLAP_TIMEOUT',
  quotesNothing: true,
  check({ exchanges, turns }) {
    const own = new Set(mainThread(turns).map(({ number }) => number));
    const lastAnswered = exchanges.findLast(isAnswered)?.number ?? 0;
    // An agent that ends leaves its side requests behind, such as one for a title.
    const closed = exchanges.filter(
      ({ number, closedBy, queuedMs }) =>
        closedBy === 'agent' && queuedMs && (own.has(number) || number < lastAnswered),
    );
    const [first] = closed;
    if (!first) return null;
    const isFinal = closed.some(({ number }) => number > lastAnswered);
    return {
      message: `The agent gave up on ${counted(closed.length, 'request')} that had waited for the attempt's turn, the first for ${inSeconds(first.queuedMs ?? 0)}.${isFinal ? ' It got no answer after that.' : ''}`,
      evidence: atExchange(first.number),
      invalid: isFinal,
    };
  },
};

export const overlapSlowed: Audit<WireEvidence> = {
  code: 'OVERLAP_SLOWED',
  quotesNothing: true,
  check({ overlap }) {
    if (!overlap || !isStretched(overlap)) return null;
    const losses: [number, string][] = [
      [overlap.contendedMs, 'its tools waited for the processor'],
      [overlap.slowDecodeMs, 'the model decoded more slowly beside their tools'],
      [overlap.heldBackMs, 'its parallel requests made way for theirs'],
    ];
    const causes = losses.filter(([ms]) => ms > 0).map(([ms, cause]) => `${cause} (${inSeconds(ms)})`);
    return {
      message: `The other attempts added about ${inSeconds(sumStretchMs(overlap))} to its ${inSeconds(overlap.wallMs)}: ${causes.join(', and ')}.`,
      evidence: ARTIFACT.overlap,
    };
  },
};

export const overlapGainedTime: Audit<WireEvidence> = {
  code: 'OVERLAP_GAINED_TIME',
  quotesNothing: true,
  check({ overlap }) {
    if (!overlap || overlap.backgroundMs <= Math.min(HARMLESS_GAIN.ms, HARMLESS_GAIN.share * overlap.wallMs))
      return null;
    return {
      message: `Its background jobs ran on for about ${inSeconds(overlap.backgroundMs)} while its clock was stopped.`,
      evidence: ARTIFACT.overlap,
    };
  },
};

/** Whether the earlier prompt is the start of the later one. After a new user message, templates drop old reasoning. */
function extendsPrompt(later: Turn, earlier: Turn): boolean {
  const added = later.messages.slice(earlier.messages.length);
  const isRewritten =
    added.some(({ role }) => role === 'user') && earlier.messages.some(({ reasoning }) => reasoning);
  return (
    !isRewritten &&
    later.system === earlier.system &&
    later.tools === earlier.tools &&
    earlier.messages.every((message, index) => message === later.messages[index])
  );
}

export const overlapCacheChanged: Audit<WireEvidence> = {
  code: 'OVERLAP_CACHE_CHANGED',
  quotesNothing: true,
  check({ turns, overlap }) {
    const changes: { number: number; lost: number; gained: number }[] = [];
    let uncounted: Turn | undefined;
    let ownTokens = 0;
    for (const [index, turn] of turns.entries()) {
      const { usage, number, afterOthers } = turn;
      const before = turns[index - 1];
      const cached = usage?.cachedTokens ?? null;
      if (before && afterOthers && isAnswered(turn)) {
        const expected = extendsPrompt(turn, before) ? (before.usage?.promptTokens ?? 0) : 0;
        if (cached === null) uncounted ??= turn;
        else changes.push({ number, lost: expected - cached, gained: cached - ownTokens });
      }
      // The most that its own requests can have left there.
      ownTokens = Math.max(ownTokens, usage ? usage.promptTokens + usage.completionTokens : Infinity);
    }
    const described = (['lost', 'gained'] as const).flatMap((kind) => {
      const found = changes.filter((change) => change[kind] > HARMLESS_TOKENS);
      const where =
        kind === 'lost' ? 'had left its cache' : "were in its cache from another attempt's prompts";
      return found[0]
        ? {
            first: found[0].number,
            text: `In ${counted(found.length, 'request')}, ${sumOf(found, (change) => change[kind])} prompt tokens ${where}.`,
          }
        : [];
    });
    if (described[0])
      return {
        message: `The engine was shared with other attempts. ${described.map(({ text }) => text).join(' ')}`,
        evidence: atExchange(described[0].first),
      };
    return uncounted && overlap?.sharesCache
      ? {
          message:
            'Other attempts used the engine between its requests, and the engine does not say how much of each prompt it still had cached.',
          evidence: atExchange(uncounted.number),
        }
      : null;
  },
};
