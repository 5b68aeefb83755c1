import { type Turn, withoutThinking } from '#libs/wire';
import { atExchange, type Audit, counted, type WireEvidence } from '../audit.js';

const NAMED_CALL =
  /"(?:name|tool|tool_name|function)"\s*:\s*"([^"]{1,100})"|<(?:function=|invoke name="|tool_call>\s*)([\w.-]{1,100})|\[TOOL_CALLS\]\s*([\w.-]{1,100})/g;
const HAS_ARGUMENTS =
  /"(arguments|parameters|args|input)"\s*:|<function=|<invoke |<tool_call>|\[TOOL_CALLS\]/;

/** The offered tool that the reply's text calls. */
function calledInText({ reply, tools }: Turn): string | undefined {
  if (reply.calls.length > 0) return undefined;
  const text = withoutThinking(reply.text);
  const named = new Set(
    HAS_ARGUMENTS.test(text) ? [...text.matchAll(NAMED_CALL)].flatMap((match) => match.slice(1)) : [],
  );
  return tools.find(
    ({ name }) => named.has(name) || (text.includes(`<${name}>`) && text.includes(`</${name}>`)),
  )?.name;
}

export const toolCallAsText: Audit<WireEvidence> = {
  code: 'TOOL_CALL_AS_TEXT',
  check({ turns }) {
    const written = turns.filter(calledInText);
    if (!written[0]) return null;
    return {
      message: `In ${counted(written.length, 'reply', 'replies')} the model wrote a tool call as text, first to "${calledInText(written[0])}". Most agents run no such call. Check the engine's chat template and tool parser.`,
      evidence: atExchange(written[0].number),
    };
  },
};
