import { createParser } from 'eventsource-parser';
import { z } from 'zod';
import type { Exchange } from '#libs/protocol';

const MAX_ERROR_CHARS = 1000;

/** What the body of a chat completion says, streamed or not. */
export interface Reply extends Pick<Exchange, 'finishReason' | 'usage' | 'error'> {
  /** False if the body stops before its end. */
  whole: boolean;
}

function lenient<Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> {
  return schema.optional().catch(undefined);
}

const tokens = z.int32().min(0);
const chunkSchema = z.object({
  choices: lenient(z.array(z.object({ finish_reason: z.string().nullish() }))),
  usage: lenient(z.object({ prompt_tokens: tokens, completion_tokens: tokens })),
  // llama.cpp sends these even when the client did not ask for usage.
  timings: lenient(z.object({ cache_n: tokens.default(0), prompt_n: tokens, predicted_n: tokens })),
  error: z.unknown().optional(),
});

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function errorText(error: unknown): string {
  const { message } = error as { message?: unknown };
  const text =
    typeof error === 'string' ? error : typeof message === 'string' ? message : JSON.stringify(error);
  return text.slice(0, MAX_ERROR_CHARS);
}

function absorb(reply: Reply, json: string): boolean {
  const { data } = chunkSchema.safeParse(parseJson(json));
  if (!data) return false;
  const { choices, usage, timings, error } = data;
  reply.finishReason = choices?.[0]?.finish_reason || reply.finishReason;
  if (usage) reply.usage = { promptTokens: usage.prompt_tokens, completionTokens: usage.completion_tokens };
  else if (timings) {
    reply.usage = { promptTokens: timings.cache_n + timings.prompt_n, completionTokens: timings.predicted_n };
  }
  if (error) reply.error ??= errorText(error);
  return true;
}

export function readReply(status: number, body: string): Reply {
  const reply: Reply = { finishReason: null, usage: null, error: null, whole: false };
  if (status >= 300 || body.trimStart().startsWith('{')) {
    reply.whole = absorb(reply, body);
    if (status >= 300) reply.error ??= errorText(body.trim() || 'no message');
    return reply;
  }
  createParser({
    onEvent({ data }) {
      if (data.trim() === '[DONE]') reply.whole = true;
      else absorb(reply, data);
    },
    // Older llama.cpp builds put an error in a field of that name, which SSE clients ignore.
    onError({ field, value = '' }) {
      if (field === 'error') reply.error ??= errorText(parseJson(value) ?? value);
    },
  }).feed(`${body}\n\n`);
  reply.whole ||= reply.finishReason !== null;
  return reply;
}
