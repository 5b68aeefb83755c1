import type { Guard } from '#libs/runner/guard';
import type { AttemptOrder, Meters } from '#libs/core/protocol';
import type { ReadyEngine } from './engine-manager.js';
import type { AttemptEnvironment } from './environment.js';
import type { LiveTranscripts } from './live-transcripts.js';
import type { Seat } from './overlap/seat.js';
import type { SpoolEntry } from './spool.js';
import type { EngineWork } from './stopwatch.js';

/** One attempt in its slot, with the engines that serve it. */
export interface AgentRun {
  order: AttemptOrder;
  entry: SpoolEntry;
  engine: ReadyEngine;
  auxiliary: ReadyEngine | undefined;
  slots: number;
  /** Null on a node without `overlap`. */
  seat: Seat | null;
  /** What agents need, and the node's own sandbox lacks. */
  sandboxLacks: string[];
  environment: AttemptEnvironment;
  guard: Guard;
  meters: Meters;
  engineWork: EngineWork;
  live: LiveTranscripts;
  /** Aborted with a StopReason. */
  stop: AbortController;
  shutdown: AbortSignal;
}
