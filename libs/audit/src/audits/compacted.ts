import { continues, inPairs, mainThread, type Turn } from '#libs/wire';
import { atExchange, type Audit, counted, listed, type WireEvidence } from '../audit.js';

const SHORTEST_HISTORY = 3;

/** The history was replaced: by a shorter one, or after a request without tools, as one for a summary is. */
function isCompaction(before: Turn, after: Turn, turns: Turn[]): boolean {
  if (continues(after, before) || continues(before, after)) return false;
  const isShorter = after.messages.length < before.messages.length;
  if (isShorter && before.messages.length >= SHORTEST_HISTORY) return true;
  const between = turns.slice(turns.indexOf(before) + 1, turns.indexOf(after));
  return (
    between.some(({ tools }) => tools.length === 0) &&
    after.messages.length <= before.messages.length + SHORTEST_HISTORY
  );
}

export const compacted: Audit<WireEvidence> = {
  code: 'COMPACTED',
  check({ turns }) {
    const compactions = inPairs(mainThread(turns)).filter(([before, after]) =>
      isCompaction(before, after, turns),
    );
    if (!compactions[0]) return null;
    const sizes = compactions.map(([{ usage, requestBytes }]) =>
      usage ? `${usage.promptTokens} tokens` : `${requestBytes} bytes`,
    );
    return {
      message: `The agent compacted its conversation ${counted(sizes.length, 'time')}, at prompts of ${listed(sizes, 100)}. If that is often, raise the context or lower maxOutput.`,
      evidence: atExchange(compactions[0][1].number),
    };
  },
};
