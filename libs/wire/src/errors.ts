// Engines answer 500 when they cannot parse what their own model wrote.
const UNPARSED_OUTPUT = [
  // llama.cpp
  /failed to parse (input at pos|tool call|the model output)|invalid diff: now finding less tool calls|does not match the expected [\w-]+ format/i,
  // Ollama passes on the words of each model's parser.
  /error parsing tool call|tool call parsing failed|XML syntax error|failed to parse (JSON|XML):|empty function name|mismatched arg_key|incomplete GLM tool call/i,
  // oMLX
  /unrecoverable tool call/i,
];

const CONTEXT_ERROR =
  /exceeds? (the )?(available |maximum |model'?s? )*context|context (size|length|window)[^.]{0,40}exceeded|maximum context length|context_length_exceeded|(prompt|input) (is )?too long|longer than the context length|^context$/i;

export function isUnparsedOutput(error: string | null): boolean {
  return UNPARSED_OUTPUT.some((words) => words.test(error ?? ''));
}

export function isContextError(error: string | null): boolean {
  return !isUnparsedOutput(error) && CONTEXT_ERROR.test(error ?? '');
}
