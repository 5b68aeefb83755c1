// A conversation as a person reads it. The report, the API and a node's live view all give this shape.

import { z } from 'zod';

export const TURN_KINDS = ['MAIN', 'SIDE'] as const;
export const INPUT_ROLES = ['SYSTEM', 'USER', 'TOOL', 'ASSISTANT'] as const;
export const TEXT_KINDS = ['SYSTEM', 'USER', 'REASONING', 'REPLY', 'CALL', 'RESULT'] as const;
export type TextKind = (typeof TEXT_KINDS)[number];

const measure = z.number().nullable();

export const readableTurnSchema = z.object({
  /** That of its exchange in the wire record, which findings cite too. */
  number: z.int32(),
  round: z.int32(),
  /** A side request is one for a title or a summary, or a subagent's. */
  kind: z.enum(TURN_KINDS),
  /** The agent replaced its history just before it. */
  compacted: z.boolean(),
  /** What its request adds, without the results of calls. */
  inputs: z.array(z.object({ role: z.enum(INPUT_ROLES), text: z.string(), media: z.int32() })),
  reasoning: z.string(),
  reply: z.string(),
  calls: z.array(
    z.object({ id: z.string(), name: z.string(), arguments: z.string(), result: z.string().nullable() }),
  ),
  startedAt: z.string(),
  /** Null while its reply is arriving. */
  durationMs: measure,
  firstTokenMs: measure,
  /** The whole prompt, cached or not. */
  contextTokens: measure,
  cachedTokens: measure,
  completionTokens: measure,
  finishReason: z.string().nullable(),
  error: z.string().nullable(),
  whole: z.boolean(),
});
export type ReadableTurn = z.output<typeof readableTurnSchema>;

/** A file that a turn's call writes, as the call names it. It may be a pattern. */
export interface FileWrite {
  turn: number;
  path: string;
}

export type TurnOutline = Pick<ReadableTurn, 'number' | 'kind' | 'compacted' | 'contextTokens'>;
