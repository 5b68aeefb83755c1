import { z } from 'zod';

/**
 * Why an exchange failed.
 * - The engine, for now: `engine`.
 * - The model's output: `unparsed`, or `aborted` in any other way.
 * - The agent's request: `overflow` of the declared context, `media`, any other `request`, or one `aside` from
 *   its conversation.
 * - The set-up: less `context` than declared, or a refusal of the `shape` that all of this arm's requests have.
 */
export type FailureCause =
  'engine' | 'unparsed' | 'aborted' | 'overflow' | 'media' | 'request' | 'aside' | 'context' | 'shape';

export interface Blame {
  cause: FailureCause;
  /** What shows it, as a sentence. Empty where the engine's words do. */
  evidence: string;
}

/** One line of the wire record: a request of the agent, and what came of it. */
export interface Exchange {
  /** From 1, in the order in which requests arrived. Lines are in the order in which they ended. */
  number: number;
  /** The run of the agent that it came from, from 1. */
  round: number;
  method: string;
  path: string;
  /** When it arrived, plus `queuedMs`. The times below count from then. */
  startedAt: string;
  /** Only under `overlap`: how long it waited for the attempt's turn, with the attempt's clock stopped. */
  queuedMs?: number;
  /** Only under `overlap`: another attempt had used the engine since this attempt last did. */
  afterOthers?: boolean;
  firstByteMs: number | null;
  /** Null unless the reply was streamed. */
  firstTokenMs: number | null;
  lastByteMs: number | null;
  durationMs: number;
  /** The request's body as the agent sent it. */
  request: string;
  /** Those that went on to the engine, if any. */
  headers?: Record<string, string>;
  /** The fields that the gateway replaced on the way to the engine. */
  overrides: Record<string, { asked: unknown; sent: unknown }>;
  /** False for a request that the gateway refused itself. */
  forwarded: boolean;
  /** It went to the auxiliary model, and counts for neither turns nor tokens. */
  auxiliary: boolean;
  status: number | null;
  /** The response's body as the engine sent it. */
  response: string;
  /** False if the response stops before its end. */
  whole: boolean;
  /** Who closed the exchange before its end. */
  closedBy: 'agent' | 'engine' | 'farm' | null;
  /** In the words of Chat Completions, whatever the dialect. */
  finishReason: string | null;
  /** `promptTokens` includes the cached ones. */
  usage: { promptTokens: number; cachedTokens: number | null; completionTokens: number } | null;
  /** Only for a reply without `usage`, as one that was cut off: its tokens, estimated from what had arrived. */
  streamedTokens?: number;
  error: string | null;
  engineFault: boolean;
  /** Only for a failure that the node has looked into. */
  blame?: Blame;
}

const texts = z.array(z.string());

/** What `overlap` did to an attempt's time, as far as its node could measure that. */
export const overlapRecordSchema = z.object({
  wallMs: z.number(),
  /** What its tools lost to the other attempts' use of the processor. */
  contendedMs: z.number(),
  /** What its replies lost to the other attempts' tools. */
  slowDecodeMs: z.number(),
  /** Decoding beside busy tools, for which the node had no undisturbed reply to compare with. */
  uncomparedDecodeMs: z.number(),
  /** Parallel requests waited this long, with its clock running, so that another attempt would not starve. */
  heldBackMs: z.number(),
  /** Its background jobs ran on for this long while its clock was stopped. */
  backgroundMs: z.number(),
  /** The engine has a prompt cache that the node cannot keep apart for each attempt. */
  sharesCache: z.boolean(),
});
export type OverlapRecord = z.output<typeof overlapRecordSchema>;

const HARMLESS_STRETCH = { share: 0.05, ms: 250 };

export function sumStretchMs({ contendedMs, slowDecodeMs, heldBackMs }: OverlapRecord): number {
  return contendedMs + slowDecodeMs + heldBackMs;
}

/** It took over 5% longer than it would have alone. Less than one sample's length cannot be told from noise. */
export function isStretched(record: OverlapRecord): boolean {
  const stretchMs = sumStretchMs(record);
  return stretchMs > Math.max(HARMLESS_STRETCH.ms, HARMLESS_STRETCH.share * (record.wallMs - stretchMs));
}

/** What an attempt did to the repository. */
export const changesSchema = z.object({
  added: texts,
  modified: texts,
  deleted: texts,
  /** Paths that are not in the workspace snapshot, and why. */
  leftOut: z.array(z.object({ path: z.string(), reason: z.string() })),
});
export type Changes = z.output<typeof changesSchema>;

/** The workspace as git sees it. */
export const gitStateSchema = z.object({
  /** Those after the one that the agent was given. */
  commits: z.number(),
  /** Files of the last commit that differ from it. Like the next list, it is cut at 100. */
  uncommitted: texts,
  /** Neither committed nor ignored. A folder stands for all that it holds. */
  untracked: texts,
  /** Of the agent's commits, the newest first. This list and the next two are cut at 100 too. */
  messages: texts.optional(),
  /** The files that its commits added. */
  committed: texts.optional(),
  /** Those of them that are not text. */
  binaries: texts.optional(),
});
export type GitState = z.output<typeof gitStateSchema>;

/** What should be the same in every trial of one arm and task. Null means not measured. */
export const fingerprintSchema = z.record(z.string(), z.string().nullable());
export type Fingerprint = z.output<typeof fingerprintSchema>;

/** The parts of a fingerprint that say what the node could not give the attempt. */
export const SHORTCOMINGS = { sandbox: 'sandbox lacks', cache: 'prompt cache' } as const;

/** What the audits read from an attempt's settings.json. */
export const servedSettingsSchema = z.object({
  /** Tokens for each slot, as the engine reported them. */
  context: z.number().nullable(),
  /** Measured only on an engine whose context is smaller than the declared one. */
  charsPerToken: z.number().nullable(),
  /** The engine is on another machine than the node. */
  remote: z.boolean(),
  fingerprint: fingerprintSchema,
});
export type ServedSettings = z.output<typeof servedSettingsSchema>;
