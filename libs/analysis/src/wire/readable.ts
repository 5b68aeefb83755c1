import { group } from 'd3-array';
import type { ReadableTurn } from '#libs/core/protocol';
import { findCompactions } from './compactions.js';
import { continues, findNewMessages, mainThread } from './conversation.js';
import type { Message } from './dialect.js';
import { type Json, parseObject } from './json.js';
import { listToolUses } from './tool-uses.js';
import type { Turn } from './transcript.js';

const EARLIER_TURNS_SEARCHED = 8;
const ROLES = { system: 'SYSTEM', user: 'USER', tool: 'TOOL', assistant: 'ASSISTANT' } as const;

/** What a request adds to the one that it extends. If it extends none, all that has not been shown. */
function findUnseenMessages(turn: Turn, earlier: Turn[], shown: Set<string>): Message[] {
  const before = earlier.findLast((other) => other.messages.length > 0 && continues(turn, other));
  return before
    ? turn.messages.slice(before.messages.length)
    : turn.messages.filter(({ text }) => !shown.has(text));
}

/** Each text once: a request gives only what is new in it, and a tool's result stands with its call. */
export function toReadableTurns(turns: Turn[]): ReadableTurn[] {
  const main = new Set(mainThread(turns));
  const compacted = new Set(findCompactions(turns).map(([, after]) => after));
  const uses = listToolUses(turns);
  const usesByTurn = group(uses, ({ exchange }) => exchange);
  const results = new Set(uses.map(({ result }) => result));
  // A request for a title may come first, and must not take the task's prompt out of the conversation.
  const shown = { inMain: new Set<string>(), anywhere: new Set<string>() };
  const systems = new Set(['']);

  return turns.map((turn, index) => {
    const { system, reply, usage, tools } = turn;
    const isMain = main.has(turn);
    const earlier = turns
      .slice(Math.max(0, index - EARLIER_TURNS_SEARCHED), index)
      .filter((other) => !isMain || main.has(other));
    const unseen = findUnseenMessages(turn, earlier, isMain ? shown.inMain : shown.anywhere);
    for (const { text } of unseen) {
      shown.anywhere.add(text);
      if (isMain) shown.inMain.add(text);
    }
    // An agent without native tools sends their results as a user's message.
    const mayBeResults = new Set(tools.length === 0 ? findNewMessages(turn) : []);
    const inputs = unseen.filter((message) => {
      const { role, text, media } = message;
      // Any later one was shown as the model's reply.
      if (role === 'assistant') return index === 0 && text !== '';
      const isResult = (role === 'tool' || mayBeResults.has(message)) && results.has(text);
      return !isResult && (text !== '' || media > 0);
    });
    const isNewSystem = !systems.has(system);
    systems.add(system);
    return {
      number: turn.number,
      round: turn.round ?? 1,
      kind: isMain ? 'MAIN' : 'SIDE',
      compacted: compacted.has(turn),
      inputs: [
        ...(isNewSystem ? [{ role: ROLES.system, text: system, media: 0 }] : []),
        ...inputs.map(({ role, text, media }) => ({ role: ROLES[role], text, media })),
      ],
      reasoning: reply.reasoning,
      reply: reply.text,
      calls: (usesByTurn.get(turn.number) ?? []).map(({ call, result }) => ({ ...call, result })),
      startedAt: turn.startedAt,
      durationMs: turn.durationMs,
      firstTokenMs: turn.firstTokenMs ?? null,
      contextTokens: usage?.promptTokens ?? null,
      cachedTokens: usage?.cachedTokens ?? null,
      completionTokens: usage?.completionTokens ?? null,
      finishReason: turn.finishReason ?? null,
      error: turn.error,
      whole: turn.whole,
    };
  });
}

function listArguments(input: Json): string {
  return Object.entries(input)
    .map(([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`)
    .join('\n');
}

/** One argument to a line, with its text unescaped. What is not JSON stays as the model wrote it. */
export function describeArguments(given: string): string {
  return listArguments(parseObject(given) ?? {}) || given;
}

/** Null if they are not JSON, or if that cannot be told before the rest has arrived. */
export function parseArgumentsSoFar(given: string): Json | null {
  return parseObject(given) ?? parseObject(`${given}"}`);
}

/** The start of what `describeArguments` will give once the rest has arrived. Empty if that cannot be told now. */
export function describeArgumentsSoFar(given: string): string {
  return listArguments(parseArgumentsSoFar(given) ?? {});
}
