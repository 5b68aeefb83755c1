import { median } from 'd3-array';
import { sumOf, totalOf } from '#libs/core/collections';
import type { Measurements } from '#libs/core/protocol';
import { commandOf, isAnswered, mainThread, type ToolUse, type Turn } from '#libs/analysis/wire';
import type { WireEvidence } from './audit.js';
import { listTurnSpeeds } from './speeds.js';

const MAX_SPEEDS = 1000;
const CHARS_PER_TOKEN = 4;
const WRITING_TOOL =
  /^(?!.*(todo|stdin|memory|goal|plan))(.*(write|edit|patch|replace|insert)|create_?file)/i;
const WRITING_COMMAND =
  /(?<![\d&>=-])>>?\s*(?!\/dev\/|&)[\w./"'$~-]|\b(tee|apply_patch|touch|mv|cp|rm|patch)\s|\b(sed|perl) +-\w*i/;

/** Requests that overlap count once. A gap counts as time in tools if it follows a reply with a call. */
function timesOf(turns: Turn[]): Pick<Measurements, 'modelMs' | 'toolMs'> {
  const times = { modelMs: 0, toolMs: 0 };
  let last: { endMs: number; calls: boolean } | null = null;
  for (const { startedAt, durationMs, queuedMs = 0, reply } of turns) {
    const startMs = Date.parse(startedAt);
    const endMs = Date.parse(startedAt) + durationMs;
    if (last?.calls) times.toolMs += Math.max(0, startMs - queuedMs - last.endMs);
    times.modelMs += Math.max(0, endMs - Math.max(startMs, last?.endMs ?? startMs));
    if (!last || endMs >= last.endMs) last = { endMs, calls: reply.calls.length > 0 };
  }
  return times;
}

function writes(use: ToolUse): boolean {
  const command = commandOf(use);
  return command === null
    ? WRITING_TOOL.test(use.call.name) && use.input.command !== 'view'
    : WRITING_COMMAND.test(command);
}

export function measure({
  turns,
  uses,
}: Pick<WireEvidence, 'turns' | 'uses'>): Omit<Measurements, 'counters'> {
  const answered = turns.filter(isAnswered);
  const promptTokens = totalOf(answered, ({ usage }) => usage?.promptTokens ?? null);
  const cachedTokens = totalOf(answered, ({ usage }) => usage?.cachedTokens ?? null);
  const [first] = mainThread(turns);
  const firstWrite = uses.findIndex(writes);
  const speeds = listTurnSpeeds(turns);
  const toolOutputChars = sumOf(uses, ({ result }) => result?.length ?? 0);
  return {
    requests: turns.length,
    promptTokens,
    cachedTokens,
    newTokens: promptTokens === null || cachedTokens === null ? null : promptTokens - cachedTokens,
    completionTokens: totalOf(answered, ({ usage }) => usage?.completionTokens ?? null),
    firstRequestBytes: first?.requestBytes ?? null,
    firstRequestTokens: first?.usage?.promptTokens ?? null,
    firstTokenMs: median(turns.flatMap(({ firstTokenMs }) => firstTokenMs ?? [])) ?? null,
    speeds: speeds.filter((_, index) => index % Math.ceil(speeds.length / MAX_SPEEDS) === 0),
    ...timesOf(turns),
    toolCalls: uses.length,
    toolCallsBeforeFirstWrite: firstWrite === -1 ? null : firstWrite,
    toolOutputChars,
    toolOutputTokens: Math.ceil(toolOutputChars / CHARS_PER_TOKEN),
  };
}
