import type { Upstream } from '#libs/gateway';
import type { EngineSpec, ModelSpec } from '#libs/spec';

/** What a node lends to an engine. */
export interface EngineHost {
  /** The node's state folder. */
  folder: string;
  slots: number;
  /** The environment for programs that it starts, free of the farm's secrets. */
  env: NodeJS.ProcessEnv;
  /** Aborts when the load has taken too long, or the node stops. */
  signal: AbortSignal;
}

export interface RunningEngine extends Upstream {
  /** Tokens for each slot, if the engine says. */
  context: number | null;
  /** The engine's build, if it says. */
  build: string | null;
  /** Its command line, if the node started it. */
  argv: string[] | null;
  logFile: string | null;
  /** Aborts, with a sentence as its reason, when an engine that the node started dies. */
  died: AbortSignal;
  /** Ends everything that was started for it. */
  stop(): Promise<void>;
}

export type StartEngine<Kind extends EngineSpec['kind']> = (
  engine: Extract<EngineSpec, { kind: Kind }>,
  model: ModelSpec,
  host: EngineHost,
) => Promise<RunningEngine>;
