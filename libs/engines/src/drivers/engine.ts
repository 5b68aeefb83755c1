import type { SlotOwner, Upstream } from '#libs/engines/gateway';
import type { Device, GpuTelemetry, Placed } from '#libs/core/protocol';
import type { InstallContext } from '#libs/host/programs';
import type { EngineSpec, ModelSpec } from '#libs/core/spec';

export type EngineModel = Pick<
  ModelSpec,
  'id' | 'context' | 'maxOutput' | 'sampler' | 'args' | 'offload' | 'build'
>;

/** What a node lends to an engine. */
export interface EngineHost {
  /** For its log and its records. Two engines that run at once need two folders. */
  folder: string;
  slots: number;
  /** How many attempts take turns at it, each with a prompt cache of its own. Default: 1. */
  overlap?: number;
  /** The environment for programs that it starts, free of the farm's secrets. */
  env: NodeJS.ProcessEnv;
  /** Aborts when the load has taken too long, or the node stops. */
  signal: AbortSignal;
  /** Verified weights to serve in place of what the engine would find itself. Of a split GGUF, the first file. */
  weights: string | null;
  /** As the machine's telemetry has them. */
  gpus?: GpuTelemetry[];
}

export interface PrepareOptions {
  /** No other attempt uses the engine, so its prompt cache may be cleared. */
  alone: boolean;
  /** Under `overlap`, which of the attempts it is, from 0. */
  seat?: number | undefined;
  signal: AbortSignal;
}

export interface Prepared {
  /** What requests must name as `model`. */
  modelName: string;
  /** Request fields to add when neither the spec nor the agent gave them. */
  defaults: Record<string, unknown>;
  cacheCleared: boolean;
  /** Under `overlap`, from an engine that can keep each attempt's prompt cache apart. */
  ownSlots?: SlotOwner;
}

export interface RunningEngine extends Upstream {
  /** Tokens for each slot, if the engine says. */
  context: number | null;
  /** The engine's build, if it says. */
  build: string | null;
  /** What the program calls itself, where `build` also names its package. */
  ownBuild?: string | null;
  /** The version of that package. */
  packageVersion?: string;
  /** Its command line, if the node started it. */
  argv: string[] | null;
  /** What that would be without `overlap`, which changes no reply. Default: the same. */
  argvAlone?: string[];
  /** Of its first process, if the node started it. */
  pid?: number | undefined;
  /** Settings in effect that `argv` does not show. No secrets. */
  flags: Record<string, unknown>;
  /** Variables that the node sets for its own needs, and that change no reply. */
  nodeVariables?: NodeJS.ProcessEnv;
  logFile: string | null;
  /** The log of an engine that has no `logFile` on this machine. */
  readLog?(): Promise<string>;
  /** Where the model is now, from an engine that can be asked. */
  findPlace?(signal: AbortSignal): Promise<Placed | null>;
  /** Its weights, and its settings in the words of llama.cpp's options, where `argv` does not show them. */
  asLlamaCpp?: { file: string | null; args: string[] };
  /** Aborts, with a sentence as its reason, when an engine that the node started dies. */
  died: AbortSignal;
  /** How long after a failed request `died` may still abort, and say why. */
  deathShowsWithinMs?: number;
  /** It was serving the model already. */
  wasWarm?: boolean;
  /** The end of `argv`, where that holds a part of the declared sampler. */
  samplerArgs?: string[];
  /** False if it must be started anew for this model's sampler. `viaMessages`: the agent may use that dialect. */
  servesSampler?(model: EngineModel, viaMessages: boolean): boolean;
  /** Whether the process that held the model has ended since `prepare`, where the engine outlives that. */
  hasLostModel?(): Promise<boolean>;
  /** Where that depends on its build. */
  ignoresThinkingBudget?(): Promise<boolean>;
  /**
   * Readies it for one attempt. The model may differ from the loaded one in sampler and output limit only.
   * Throws if it is no longer served at the declared context, and cannot be made to be.
   */
  prepare(model: EngineModel, options: PrepareOptions): Promise<Prepared>;
  /** Ends everything that was started for it, and frees the model's memory. */
  stop(): Promise<void>;
}

export interface EngineCheck {
  ok: boolean;
  detail: string;
  /** What the user can do about it. */
  mend?: string;
}

export type SpecOf<Kind extends EngineSpec['kind']> = Extract<EngineSpec, { kind: Kind }>;

/** Weights that an engine finds by itself. With a digest, `file` is where that was read. Without, it holds the weights. */
export interface OwnWeights {
  digest?: string;
  file?: string;
}

/** One kind of engine. */
export interface Driver<Spec extends EngineSpec> {
  start(engine: Spec, model: EngineModel, host: EngineHost): Promise<RunningEngine>;
  /** The settings that it cannot apply, each as a name with the reason in brackets. */
  refusals(engine: Spec, model: EngineModel, slots: number): string[];
  /** Why attempts cannot take turns at it, if that is known. */
  refusesOverlap?(engine: Spec, model: EngineModel): string | null;
  takesWeights(engine: Spec): boolean;
  ownFileOf?(engine: Spec, id: string): string;
  /** Starts no engine. Without it, the node cannot tell which weights are served. */
  findOwnWeights?(engine: Spec, id: string): Promise<OwnWeights | null>;
  /** Other files that it reads, and that can change a reply. */
  listSettingFiles?(engine: Spec): string[];
  /** Installs the program for this build if it is missing, and gives the engine with that program. */
  provide?(engine: Spec, build: number | undefined, context: InstallContext): Promise<Spec>;
  /** Installs nothing, and loads no model. Null while its program is not installed. */
  listDevices?(engine: Spec, cache: string, env: NodeJS.ProcessEnv): Promise<Omit<Device, 'engine'>[] | null>;
  /** Loads no model. */
  check(engine: Spec): Promise<EngineCheck>;
}

/** A setting of the arm that this engine cannot apply. The engine itself is sound, and no retry will help. */
export class RefusedSettingError extends Error {
  override readonly name = 'RefusedSettingError';
}

export const OLLAMA_SHARES_CACHE =
  'Ollama picks the slot itself, and copies cached prompts between slots; use llama.cpp, or remove "overlap"';

/** For an engine that takes every setting from the request. */
export function asDeclared(model: EngineModel): Prepared {
  return { modelName: model.id, defaults: {}, cacheCleared: false };
}

/** What is known of a server that someone else runs. */
export function notOurProcess(): Pick<RunningEngine, 'argv' | 'logFile' | 'died'> {
  return { argv: null, logFile: null, died: new AbortController().signal };
}

export function requireContext(model: EngineModel, served: number | null): void {
  if (served !== null && model.context !== undefined && served < model.context) {
    throw new Error(
      `it gives each slot a context of ${served} tokens, not the declared ${model.context}. ` +
        'If the model allows no more, declare that `context`, and lower `minContext` if it is higher',
    );
  }
}
