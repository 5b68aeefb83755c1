import { z } from 'zod';
import { POD_FAILURES } from '../temporal/index.js';
import { ENERGY_SCOPES } from './energy.js';
import { offloadSchema } from './offload.js';
import { servingIdentitySchema } from './serving.js';
import { ENDINGS } from './statuses.js';
import { telemetrySummarySchema } from './telemetry.js';

const amount = z.number().nullable().default(null);

/**
 * What a node measures of an attempt. Null means not measured. The spool, the ledger's results and the API's
 * types all take their fields from here.
 */
export const attemptFactsSchema = z.object({
  exitCode: amount,
  wallMs: amount,
  /** Waiting for its turn at the engine. It is no part of `wallMs`. */
  queuedMs: amount,
  /** The part of `wallMs` in which an engine had one of its requests. */
  engineMs: amount,
  /** The most attempts that took turns at its slot, itself included. */
  overlap: amount,
  /** Getting its agent, its task's setup and its workspace ready. That overlaps the attempt before it. */
  prepareMs: amount,
  turns: amount,
  promptTokens: amount,
  completionTokens: amount,
  engineBuild: z.string().nullable().default(null),
  /** Tokens for its slot, as the engine reported them. */
  context: amount,
  /** Where its model ran. */
  offload: offloadSchema.nullable().default(null),
  telemetry: telemetrySummarySchema.nullable().default(null),
  /** Its share of what the GPUs drew while its agent ran. Null also if any of that time went unmeasured. */
  energyJoules: amount,
  energyScope: z.enum(ENERGY_SCOPES).nullable().default(null),
});
export type AttemptFacts = z.output<typeof attemptFactsSchema>;
export const UNMEASURED: AttemptFacts = attemptFactsSchema.parse({});

/** The facts that statistics read for every trial. */
export const COMPARED_FACTS = [
  'wallMs',
  'promptTokens',
  'completionTokens',
  'energyJoules',
  'energyScope',
] as const;
export type ComparedFacts = Pick<AttemptFacts, (typeof COMPARED_FACTS)[number]>;

/** How an attempt ended, as its node saw it. */
export const attemptEndSchema = attemptFactsSchema.extend({
  ending: z.enum(ENDINGS),
  /** A sentence on why, for every ending but EXITED. */
  cause: z.string().nullable(),
  /** For a fault of the `kubernetes` engine. */
  podFailure: z.enum(POD_FAILURES).optional(),
  /** The node found a fault in how it serves this arm, or every arm of this model. */
  setupFault: z.object({ scope: z.enum(['arm', 'model']), reason: z.string() }).optional(),
  /** Interrupted because the node was asked to stop, or for another attempt's fault. That says nothing against the model. */
  byShutdown: z.boolean(),
  startedAt: z.string(),
  endedAt: z.string(),
  engineKind: z.string(),
  /** Absent if no engine was loaded. */
  serving: servingIdentitySchema.optional(),
  /** Another attempt used the engine meanwhile. */
  sharedEngine: z.boolean(),
});
export type AttemptEnd = z.output<typeof attemptEndSchema>;
