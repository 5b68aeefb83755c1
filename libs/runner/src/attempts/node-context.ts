import type { NodeClient } from '#libs/client/http';
import type { Grader } from '#libs/tasks/grading';
import type { Guard } from '#libs/runner/guard';
import type { Progress } from '#libs/host/programs';
import type { Meters } from '#libs/core/protocol';
import type { Provider, RepositoryLayers } from '#libs/tasks/provision';
import type { Sandbox } from '#libs/sandbox';
import type { NodeSpec } from '#libs/core/spec';
import type { Logger } from '#libs/host/system';
import type { EngineManager } from './engine-manager.js';
import type { LiveTranscripts } from './live-transcripts.js';
import type { Overlap } from './overlap/overlap.js';
import type { Slots } from './slots.js';
import type { EngineWork } from './stopwatch.js';
import type { TaskCache } from './task-cache.js';

/** The parts of a node. A function names those that it uses, as `NodeParts`. */
export interface NodeContext {
  node: NodeSpec;
  home: string;
  /** The node's state folder, locked by the caller. */
  folder: string;
  cache: string;
  sandbox: Sandbox;
  guard: Guard;
  api: NodeClient;
  progress: Progress;
  log: Logger;
  slots: Slots;
  /** Every job shares it, but for a measurement of speed. Take it before a slot. */
  processor: Slots;
  engines: EngineManager;
  tasks: TaskCache;
  provider: Provider;
  repositories: RepositoryLayers;
  grader: Grader;
  meters: Meters;
  engineWork: EngineWork;
  live: LiveTranscripts;
  shutdown: AbortSignal;
  /** Whether the node starts no attempt for now. */
  isHeld: () => boolean;
  /** Null on a node without `overlap`. */
  overlap: Overlap | null;
  /** For each attempt whose agent is running: whether another has run beside it. */
  running: Set<{ shared: boolean }>;
}

export type NodeParts<Name extends keyof NodeContext> = Pick<NodeContext, Name>;
