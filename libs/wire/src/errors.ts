// Ollama and llama.cpp answer 500 when they cannot parse what their own model wrote.
const UNPARSED_OUTPUT =
  /error parsing tool call|failed to parse (input at pos|tool call|the model output)|tool call parsing failed|XML syntax error|invalid diff: now finding less tool calls|does not match the expected [\w-]+ format/i;

const CONTEXT_ERROR =
  /exceeds? (the )?(available |maximum |model'?s? )*context|context (size|length|window)[^.]{0,40}exceeded|maximum context length|context_length_exceeded|(prompt|input) is too long|^context$/i;

export function isUnparsedOutput(error: string | null): boolean {
  return UNPARSED_OUTPUT.test(error ?? '');
}

export function isContextError(error: string | null): boolean {
  return !isUnparsedOutput(error) && CONTEXT_ERROR.test(error ?? '');
}
