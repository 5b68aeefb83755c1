import { isUnparsedOutput } from '#libs/wire';
import { atExchange, type Audit, counted, excerpt, type WireEvidence } from '../audit.js';

export const toolCallUnparsed: Audit<WireEvidence> = {
  code: 'TOOL_CALL_UNPARSED',
  check({ turns }) {
    const failed = turns.filter(({ error }) => isUnparsedOutput(error));
    if (!failed[0]) return null;
    return {
      message: `The engine could not parse ${counted(failed.length, 'reply', 'replies')} of the model: ${excerpt(failed[0].error ?? '')}. Check that its chat template fits the model.`,
      evidence: atExchange(failed[0].number),
    };
  },
};
