import { z } from 'zod';
import {
  ABILITIES,
  type AgentSpec,
  type ArmModel,
  type Limits,
  nameSchema,
  nodeName,
  roles,
  type Variant,
} from '#libs/core/spec';
import type { ArtifactRef } from './artifacts.js';
import { deviceSchema, offloadSchema } from './offload.js';
import type { TaskRef } from './preflight.js';
import type { ReviewOrder } from './review.js';
import type { Evaluation } from './rounds.js';
import { telemetrySchema } from './telemetry.js';

/** Raise it with any change that a node or a farm of the version before would misread. */
export const PROTOCOL_VERSION = 8;
export const PROTOCOL_HEADER = 'trialfarm-protocol';

/** The HTTP statuses with which the farm turns a node away for good. */
export const REFUSALS = { unknownToken: 401, nameInUse: 409, otherProtocol: 426 } as const;

/** The API's answer for a stored file that is missing or damaged. */
export const DAMAGED_STATUS = 410;

export const PRESENCE_INTERVAL_MS = 2000;
export const ONLINE_WITHIN_MS = 10_000;

export const enrolmentSchema = z.object({ name: nodeName, roles });
export type Enrolment = z.output<typeof enrolmentSchema>;

/** The farm's answer to a node that asks whether it is welcome. */
export interface Greeting {
  /** The farm's clock, in milliseconds since 1970. */
  clockMs: number;
  temporalNamespace: string;
  /** With it the node encrypts the results that may quote hidden content. */
  historySecret: string;
}

const tally = z.number().min(0);

/** Sums over the replies that a node's gateways have passed on since it started. */
const metersSchema = z.object({
  promptTokens: tally,
  completionTokens: tally,
  /** From a streamed reply's first token to its end, and the whole time of any other. */
  decodeMs: tally,
  streamedReplies: tally,
  firstTokenMs: tally,
});
export type Meters = z.output<typeof metersSchema>;

export const presenceSchema = z.object({
  /** Names the node's state folder, so that two machines cannot pass for one node. */
  instance: z.string(),
  clockMs: z.number(),
  hardware: nameSchema,
  /** What a task's checks depend on: system, processor and Node.js. */
  platform: z.string().max(100),
  labels: z.record(z.string(), z.string()),
  roles,
  slots: z.int().min(1),
  /** How many attempts take turns at each slot. */
  overlap: z.int().min(1).default(1),
  /** Less than `overlap` while attempts have disturbed each other. */
  overlapNow: z.int().min(1).default(1),
  engines: z.array(z.string()),
  /** Those of the kind `openai`, whose `hf:` ids are the server's own names and not to be pulled. */
  hostedEngines: z.array(z.string()).optional(),
  /** Those for which it can estimate a model's memory. */
  sizedEngines: z.array(z.string()).optional(),
  /** What its sandboxes can do. */
  sandboxes: z.array(z.enum(ABILITIES).exclude(['grade'])),
  /** Memory that weights can use. */
  memoryBytes: z.number().nullable(),
  /** The GPUs of each engine that runs on its machine. */
  devices: z.array(deviceSchema).max(1000).default([]),
  telemetry: telemetrySchema.nullable(),
  warm: z
    .object({
      key: z.string(),
      ids: z.array(z.string()),
      loadId: z.uuid(),
      loadMs: z.int32(),
      /** Its bytes and devices include those of an auxiliary model. */
      offload: offloadSchema.nullable().default(null),
    })
    .nullable(),
  /** Attempts whose agent is running. */
  running: z.int().min(0),
  /** Attempts that have ended, and are still in its spool. */
  undelivered: z.int().min(0),
  meters: metersSchema.nullable(),
  /** By an engine's name: the time in which it had a request of an attempt, since the node started. */
  engineMs: z.record(z.string(), tally).default({}),
  /** A long step that it is busy with, such as a load. */
  activity: z.string().nullable(),
  /** Why it starts no attempt for now. */
  paused: z.string().nullable(),
  /** Why it cannot get on with its work. */
  problem: z.string().nullable(),
  /** The attempts in its spool. One that has not begun is only prepared. */
  spooled: z.array(z.object({ attemptId: z.string(), begun: z.boolean() })).max(10_000),
});
export type Presence = z.output<typeof presenceSchema>;

export interface PresenceReply {
  /** Spooled attempts that the ledger no longer needs. */
  delivered: string[];
  /** How many more are delivered, and are kept until their score, in case the store damages them. */
  keptCount: number;
  drained: boolean;
  /** Someone follows the output of one of its attempts. */
  watched: boolean;
  /** The model that the node will probably load next, if it has weights to fetch. */
  upcoming: ArmModel | null;
}

/** Everything that a node needs to run one attempt. */
export interface AttemptOrder {
  attemptId: string;
  trialId: string;
  /** Lower starts first, among attempts that wait for a slot. */
  rank: number;
  /** False if it has ended, its trial has gone to another node, or its experiment is paused or cancelled. */
  wanted: boolean;
  task: TaskRef;
  variant: Variant;
  model: ArmModel;
  agent: AgentSpec;
  limits: Limits;
  review: ReviewOrder | null;
}

/** The parts of a task that are stored apart, because not every node may see them all. */
export type TaskPart = 'given' | 'solution' | 'whole';

export interface GradingOrder {
  /** The version to grade by. */
  task: TaskRef;
  /** The version that the agent worked on. */
  given: TaskRef;
  evidence: ArtifactRef[];
  hasFeedback: boolean;
  /** For a SWE-bench task. */
  evaluation: Evaluation | null;
}
