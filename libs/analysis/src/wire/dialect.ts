import type { Exchange } from '#libs/core/protocol';
import { parseAmount, type Json, objectOf, objectsOf, textOf } from './json.js';

export interface ToolCall {
  /** Empty where the dialect has none. */
  id: string;
  name: string;
  /** JSON, unless the model wrote something else. */
  arguments: string;
}

/** One message, in the form that every dialect is reduced to. */
export interface Message {
  role: 'system' | 'user' | 'assistant' | 'tool';
  text: string;
  reasoning: string;
  calls: ToolCall[];
  /** The call that a tool's result answers. */
  callId: string;
  /** Images and other parts that are not text. */
  media: number;
}

export interface Tool {
  name: string;
  description: string;
  parameters: unknown;
}

export interface Prompt {
  messages: Message[];
  tools: Tool[];
}

/** What the body of an answer says, streamed or not. */
export interface Reply extends Pick<Exchange, 'finishReason' | 'usage' | 'error' | 'whole'> {
  message: Message;
  /** The engine's name for the model that answered. */
  model: string | null;
  /** The events that added to the message. Local engines stream one for each token. */
  pieces: number;
  /** As the engine measured them. */
  timings: { prefillMs: number; decodeMs: number } | null;
}

export interface TokenCounts {
  prompt: number;
  completion: number;
}

/** One way of talking to an engine. */
export interface Dialect {
  name: 'chat' | 'responses' | 'messages' | 'ollama';
  /** The field that holds the sampler and the output limit, if they are not at the top. */
  settingsIn: string | null;
  /** The first is added to a request that has none. */
  outputFields: [string, ...string[]];
  /** Streams are JSON Lines, not server-sent events. */
  streamsLines: boolean;
  readPrompt(body: Json): Prompt;
  /** The fields of a request that hold these messages. Media become a blank image, and reasoning is left out. */
  writePrompt(messages: Message[]): Json;
  /** Gives a function that adds one event, or a whole body, to the reply. */
  replyReader(reply: Reply): (event: Json) => void;
  /** The events of an answer with this message. Without `stream` there is one, the whole body. */
  writeReply(message: Message, options: { model: string; stream: boolean; tokens: TokenCounts }): Json[];
}

/** A black square of 64 pixels, in base64. */
export const BLANK_PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAEAAAABAAQAAAACCEkxzAAAAD0lEQVR42mNgGAWjgHwAAAJAAAHgTR1EAAAAAElFTkSuQmCC';
export const BLANK_PNG_URL = `data:image/png;base64,${BLANK_PNG}`;

export function messageOf(role: Message['role'], parts: Partial<Message> = {}): Message {
  return { role, text: '', reasoning: '', calls: [], callId: '', media: 0, ...parts };
}

export function roleOf(role: unknown): Message['role'] {
  if (role === 'system' || role === 'developer') return 'system';
  if (role === 'tool' || role === 'function') return 'tool';
  return role === 'assistant' ? 'assistant' : 'user';
}

/** Content that is either a text or a list of parts. */
export function contentOf(content: unknown): Pick<Message, 'text' | 'media'> {
  if (typeof content === 'string') return { text: content, media: 0 };
  const parts = objectsOf(content);
  const texts = parts.flatMap(({ text }) => (typeof text === 'string' ? text : []));
  return { text: texts.join('\n'), media: parts.length - texts.length };
}

export function argumentsOf(given: unknown): string {
  return typeof given === 'string' ? given : JSON.stringify(given ?? {});
}

export function toolsOf(tools: unknown): Tool[] {
  return objectsOf(tools).map((tool) => {
    const { name, type, description, parameters, input_schema } = { ...tool, ...objectOf(tool.function) };
    return {
      name: textOf(name ?? type),
      description: textOf(description),
      parameters: parameters ?? input_schema ?? null,
    };
  });
}

function parseCount(value: unknown): number | null {
  return Number.isInteger(value) ? parseAmount(value) : null;
}

export function usageOf(prompt: unknown, completion: unknown, cached?: unknown): Exchange['usage'] {
  const promptTokens = parseCount(prompt);
  const completionTokens = parseCount(completion);
  if (promptTokens === null || completionTokens === null) return null;
  return { promptTokens, completionTokens, cachedTokens: parseCount(cached) };
}

export function readTimings(prefill: unknown, decode: unknown, unitMs: number = 1): Reply['timings'] {
  const prefillTime = parseAmount(prefill);
  const decodeTime = parseAmount(decode);
  if (prefillTime === null || decodeTime === null) return null;
  return { prefillMs: prefillTime * unitMs, decodeMs: decodeTime * unitMs };
}
