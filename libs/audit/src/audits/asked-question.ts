import { closingTurn } from '#libs/wire';
import { atExchange, type Audit, excerpt } from '../audit.js';

const CLOSING_CHARS = 600;
const ASKING_TOOL = /question|ask_?user|ask_?followup|clarif/i;
const COURTESY = /anything else|any (other|further|more)\b|else (you|I)\b/i;
const TO_THE_USER = /\b(you|your|I|we|me|which|proceed)\b/i;
const REQUEST =
  /\bplease (confirm|clarify|specify|provide|tell me|choose)\b|\blet me know (which|what|how|whether)\b/i;

export const askedQuestion: Audit = {
  code: 'ASKED_QUESTION',
  check({ turns, uses, end, grading }) {
    // After work that passes, a question is an offer.
    if (
      grading.grade === 'PASS' ||
      (end.ending !== 'EXITED' && end.ending !== 'STALLED' && end.ending !== 'WALL_LIMIT')
    )
      return null;
    const [closing, lastUse] = [closingTurn(turns), uses.at(-1)];
    const sentences =
      closing?.text
        .slice(-CLOSING_CHARS)
        .split(/(?<=[.!?？])[\s*_]+|\n/)
        .filter(Boolean) ?? [];
    const question = sentences.findLast(
      (sentence, index) =>
        !COURTESY.test(sentence) &&
        (REQUEST.test(sentence) ||
          (/[?？]$/.test(sentence) && (index === sentences.length - 1 || TO_THE_USER.test(sentence)))),
    );
    const byTool = lastUse?.result === null && ASKING_TOOL.test(lastUse.call.name) ? lastUse : null;
    const asked =
      closing && question
        ? { text: question, exchange: closing.number }
        : byTool && { ...byTool, text: byTool.call.arguments };
    if (!asked) return null;
    return {
      message: `The run ended by asking a user who was not there: ${excerpt(asked.text)}. Say in the prompt that nobody will answer.`,
      evidence: atExchange(asked.exchange),
    };
  },
};
