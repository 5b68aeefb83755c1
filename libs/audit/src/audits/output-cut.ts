import { atExchange, type Audit, type WireEvidence } from '../audit.js';

export const outputCut: Audit<WireEvidence> = {
  code: 'OUTPUT_CUT',
  check({ turns }) {
    const replies = turns.filter(({ finishReason }) => finishReason !== null);
    const cut = replies.filter(({ finishReason }) => finishReason === 'length');
    const latest = cut.at(-1);
    if (!latest) return null;
    const last = latest === replies.at(-1) ? 'The last reply was cut' : 'The last reply was whole';
    return {
      message: `${cut.length} of ${replies.length} replies ran into the output limit. ${last}. Raise the model's maxOutput, or its context if that was full.`,
      evidence: atExchange(latest.number),
    };
  },
};
