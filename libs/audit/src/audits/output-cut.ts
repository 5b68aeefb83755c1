import { ARTIFACT } from '#libs/protocol';
import type { Audit } from '../audit.js';

export const outputCut: Audit = {
  code: 'OUTPUT_CUT',
  severity: 'NOTE',
  check({ exchanges }) {
    const replies = exchanges.filter(({ finishReason, auxiliary }) => finishReason !== null && !auxiliary);
    const cut = replies.filter(({ finishReason }) => finishReason === 'length');
    const latest = cut.at(-1);
    if (!latest) return null;
    const last = latest === replies.at(-1) ? 'The last reply was cut' : 'The last reply was whole';
    return {
      message: `${cut.length} of ${replies.length} replies ran into the output limit. ${last}. Raise the model's maxOutput, or its context if that was full.`,
      evidence: `${ARTIFACT.wire}, exchange ${latest.number}`,
    };
  },
};
