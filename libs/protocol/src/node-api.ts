import { z } from 'zod';
import { type AgentSpec, type Limits, type ModelSpec, nameSchema, nodeName, roles } from '#libs/spec';

export const PRESENCE_INTERVAL_MS = 2000;
export const ONLINE_WITHIN_MS = 10_000;

export const enrolmentSchema = z.object({ name: nodeName, roles });
export type Enrolment = z.output<typeof enrolmentSchema>;

export const presenceSchema = z.object({
  hardware: nameSchema,
  labels: z.record(z.string(), z.string()),
  slots: z.int().min(1),
  engines: z.array(z.string()),
  warm: z.object({ key: z.string(), id: z.string() }).nullable(),
  /** Why the node cannot get on with its work. */
  problem: z.string().nullable(),
  /** The attempts in its spool. */
  spooled: z.array(z.string()).max(10_000),
});
export type Presence = z.output<typeof presenceSchema>;

export interface PresenceReply {
  /** Spooled attempts that the ledger no longer needs. */
  delivered: string[];
}

/** Everything that a node needs to run one attempt. */
export interface AttemptOrder {
  attemptId: string;
  trialId: string;
  /** Lower starts first, among attempts that wait for a slot. */
  rank: number;
  /** False if the ledger already has this attempt's end, or its experiment is paused or cancelled. */
  wanted: boolean;
  taskHash: string;
  prompt: string;
  model: ModelSpec;
  agent: AgentSpec;
  limits: Limits;
}

/** The parts of a task that are stored apart, because not every node may see them all. */
export const TASK_PARTS = ['repo', 'solution', 'whole'] as const;
export type TaskPart = (typeof TASK_PARTS)[number];

export interface GradingOrder {
  taskHash: string;
  workspaceSha256: string;
}
