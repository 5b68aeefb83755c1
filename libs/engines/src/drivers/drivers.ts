import { mkdir } from 'node:fs/promises';
import type { Device } from '#libs/core/protocol';
import type { EngineSpec } from '#libs/core/spec';
import type { InstallContext } from '#libs/host/programs';
import { messageOf } from '#libs/host/system';
import { command } from './command.js';
import {
  type Driver,
  type EngineCheck,
  type EngineHost,
  type EngineModel,
  type OwnWeights,
  type Prepared,
  RefusedSettingError,
  type RunningEngine,
  type SpecOf,
} from './engine.js';
import { releaseResources } from './external-resources.js';
import { kubernetes } from './kubernetes/driver.js';
import { llamaCpp } from './llama-cpp.js';
import { ollama } from './ollama.js';
import { omlx } from './omlx.js';
import { openAi } from './openai.js';
import { scripted } from './scripted.js';
import { endRecordedProcess } from './server-process.js';

const DRIVERS: { [Kind in EngineSpec['kind']]: Driver<SpecOf<Kind>> } = {
  'llama.cpp': llamaCpp,
  ollama,
  omlx,
  command,
  kubernetes,
  openai: openAi,
  scripted,
};

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\]|0\.0\.0\.0)$/;

function findDriver(engine: EngineSpec): Driver<EngineSpec> {
  return DRIVERS[engine.kind];
}

/** A sentence that names each setting that this kind of engine cannot apply, or null. */
export function findRefusedSetting(
  engine: EngineSpec,
  model: EngineModel,
  slots: number,
  overlap: number = 1,
): string | null {
  const driver = findDriver(engine);
  const lack = overlap > 1 && driver.refusesOverlap?.(engine, model);
  const refused = [
    ...driver.refusals(engine, model, slots),
    ...(lack ? [`the node's overlap (${lack})`] : []),
    ...(model.build === undefined || driver.provide
      ? []
      : ['build (only llama.cpp is installed by the node)']),
  ];
  return refused.length > 0 ? `an engine of kind ${engine.kind} cannot apply ${refused.join(', or ')}` : null;
}

/** Whether it would serve `host.weights`. */
export function takesWeights(engine: EngineSpec): boolean {
  return findDriver(engine).takesWeights(engine);
}

/** Where it would look for this model's weights itself. The file may be missing. */
export function ownFileOf(engine: EngineSpec, id: string): string | null {
  return findDriver(engine).ownFileOf?.(engine, id) ?? null;
}

/** What it would load for this id, were nothing pushed. Null if that cannot be told, as of a server that is down. */
export async function findOwnWeights(engine: EngineSpec, id: string): Promise<OwnWeights | null> {
  const found = findDriver(engine).findOwnWeights?.(engine, id);
  return (await found?.catch(() => null)) ?? null;
}

export function listSettingFiles(engine: EngineSpec): string[] {
  return findDriver(engine).listSettingFiles?.(engine) ?? [];
}

export function isLoopback(url: string): boolean {
  return LOOPBACK.test(new URL(url).hostname);
}

/** Whether its models use the GPUs of the node's own machine. */
export function runsHere(engine: EngineSpec): boolean {
  if (engine.kind === 'scripted' || engine.kind === 'kubernetes') return false;
  return !('url' in engine && engine.url) || isLoopback(engine.url);
}

/** The engine, with a program that is there and is of the pinned build. That may take a long install. */
export async function provideEngine(
  engine: EngineSpec,
  build: number | undefined,
  context: InstallContext,
): Promise<EngineSpec> {
  return (await findDriver(engine).provide?.(engine, build, context)) ?? engine;
}

/** The GPUs that it would put a model on. Null if it cannot be asked. */
export async function listEngineDevices(
  engine: EngineSpec,
  cache: string,
  env: NodeJS.ProcessEnv,
): Promise<Omit<Device, 'engine'>[] | null> {
  return (await findDriver(engine).listDevices?.(engine, cache, env)) ?? null;
}

/** Whether it could be started or reached. Loads no model, and does not throw. */
export function checkEngine(engine: EngineSpec): Promise<EngineCheck> {
  return findDriver(engine)
    .check(engine)
    .catch((error: unknown) => ({ ok: false, detail: messageOf(error) }));
}

/** Undoes what was last done from this folder, also before a crash: a process, a pod, or a model at a URL. */
export async function endRecordedEngine(folder: string, sparesPods: boolean = false): Promise<void> {
  await releaseResources(folder, (kind) => !sparesPods || kind !== 'pod');
  await endRecordedProcess(folder);
}

/** Loads the model. If it throws, it leaves nothing running or loaded. */
export async function startEngine(
  engine: EngineSpec,
  model: EngineModel,
  host: EngineHost,
): Promise<RunningEngine> {
  const requireApplicable = (arm: EngineModel): void => {
    const refusal = findRefusedSetting(engine, arm, host.slots, host.overlap);
    if (refusal) throw new RefusedSettingError(refusal);
  };
  requireApplicable(model);
  if (host.weights && !takesWeights(engine)) {
    throw new RefusedSettingError(`this engine of kind ${engine.kind} cannot serve pushed weights`);
  }
  await mkdir(host.folder, { recursive: true });
  const running = await findDriver(engine)
    .start(engine, model, host)
    .catch(async (error: unknown) => {
      await endRecordedEngine(host.folder);
      throw error;
    });
  // The folder's records may belong to the next engine by the time of a second call.
  let stopped: Promise<void> | null = null;
  return {
    ...running,
    async prepare(arm, options): Promise<Prepared> {
      if (stopped) throw new Error('the engine has been stopped');
      requireApplicable(arm);
      return running.prepare(arm, options);
    },
    stop: () => (stopped ??= running.stop()),
  };
}
