import type { Exchange } from '#libs/protocol';

const ENGINE_STATUSES = [401, 402, 403, 404, 408, 429];

// Ollama and llama.cpp answer 500 when they cannot parse what their own model wrote.
const UNPARSED_OUTPUT =
  /error parsing tool call|failed to parse (input at pos|tool call|the model output)|tool call parsing failed|XML syntax error|invalid diff: now finding less tool calls|does not match the expected [\w-]+ format/i;

const CONTEXT_ERROR =
  /exceeds? (the )?(available |maximum |model'?s? )*context|context (size|length|window)[^.]{0,40}exceeded|maximum context length|context_length_exceeded|(prompt|input) is too long|^context$/i;

export interface Outcome extends Pick<Exchange, 'status' | 'error' | 'closedBy' | 'request'> {
  whole: boolean;
  /** Tokens that the request reserved for the reply. */
  outputLimit: number;
}

function fitted({ error, request, outputLimit }: Outcome, context: number | undefined): boolean {
  if (context === undefined) return false;
  // llama.cpp counts the prompt alone. Elsewhere: no token is shorter than a byte.
  const counted = /request \((\d+) tokens\)/.exec(error ?? '')?.[1];
  return counted ? Number(counted) < context : Buffer.byteLength(request) + outputLimit < context;
}

/**
 * Whether an exchange failed on the engine's side. A fault earns a retry, so nothing that the model or
 * the agent did may count as one.
 */
export function isEngineFault(outcome: Outcome, declaredContext: number | undefined): boolean {
  const { status, error, closedBy, whole } = outcome;
  if (status !== null && error !== null) {
    if (UNPARSED_OUTPUT.test(error)) return false;
    if (CONTEXT_ERROR.test(error)) return fitted(outcome, declaredContext);
    return status < 400 || status >= 500 || ENGINE_STATUSES.includes(status);
  }
  return !whole && closedBy !== 'agent' && closedBy !== 'farm';
}

export function describeFault({ status, error }: Pick<Exchange, 'status' | 'error'>): string {
  if (status === null) return `the connection failed (${error})`;
  return error === null ? 'the reply was cut off' : `HTTP ${status}: ${error}`;
}
