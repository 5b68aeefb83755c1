import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import {
  droppedFields,
  endRecordedEngine,
  measureCharsPerToken,
  type EngineHost,
  type Inspection,
  inspectServer,
  OLLAMA_SHARES_CACHE,
  probeEngine,
  RefusedSettingError,
  type RunningEngine,
  startEngine,
  type TestedEngine,
  withoutDryPasses,
} from '#libs/engines/drivers';
import type { Route } from '#libs/engines/gateway';
import { findListener } from '#libs/runner/machine';
import type { EngineProbe } from '#libs/core/protocol';
import type { EngineSpec, Reasoning, ServedModel } from '#libs/core/spec';
import { pause, readTail, withDeadline } from '#libs/host/system';

const MAX_LOAD_LOG_BYTES = 1024 ** 2;
/** Before llama.cpp's dry passes are taken out. */
const MAX_READ_LOG_BYTES = 16 * 1024 ** 2;
const LOAD_IS_LOGGED = /model loaded|listening on/;
const LOG_LAG_MS = 5000;
const LOG_POLL_MS = 50;

/** One model, answering on its engine. */
export interface Loaded {
  spec: EngineSpec;
  running: RunningEngine;
  /** Who listened on the engine's port when the model was loaded. */
  listener: string | null;
  loadLog: string;
  probe: EngineProbe;
  /** Measured only where the context is too small, to tell which prompts were cut. */
  charsPerToken: number | null;
  /** Null for an engine that its driver knows. */
  server: Inspection | null;
  wantsCompletionTokens: boolean;
}

/** The state folders of an arm's engines: its own model's, then its auxiliary's. */
export function listEngineFolders(nodeFolder: string): string[] {
  return [nodeFolder, join(nodeFolder, 'auxiliary')];
}

export function podsFileOf(nodeFolder: string): string {
  return join(nodeFolder, 'pods.json');
}

/** Ends the engines that a node last started, also those that outlived a crash and still hold the GPU. */
export async function endLeftoverEngines(nodeFolder: string, sparesPods: boolean = false): Promise<void> {
  for (const folder of listEngineFolders(nodeFolder)) await endRecordedEngine(folder, sparesPods);
  if (!sparesPods) await rm(podsFileOf(nodeFolder), { force: true });
}

/** Applies one arm's settings to a loaded model, and says how the gateway must ask for it. */
export async function routeTo(
  {
    spec,
    running,
    server,
    wantsCompletionTokens,
  }: Pick<Loaded, 'spec' | 'running' | 'server' | 'wantsCompletionTokens'>,
  model: ServedModel,
  options: { alone: boolean; seat?: number | undefined; signal: AbortSignal },
): Promise<Route & { cacheCleared: boolean }> {
  const { ownSlots, ...prepared } = await running.prepare(model, options);
  // Local engines may know only this spelling, and hosted ones may refuse it.
  const outputLimit = spec.kind !== 'openai' &&
    model.maxOutput !== undefined && { max_tokens: model.maxOutput };
  return {
    ...prepared,
    defaults: { ...prepared.defaults, ...outputLimit },
    upstream: { ...running, ownSlots },
    model,
    drops: droppedFields(spec.kind, server, model),
    wantsCompletionTokens,
  };
}

export function isOllama({ spec, server }: Loaded): boolean {
  return spec.kind === 'ollama' || server?.program === 'ollama';
}

/** The engine as its probes see it. */
export function testedAs(
  engine: Loaded,
  route: Route,
  reasoning: Reasoning | undefined,
  signal: AbortSignal,
): TestedEngine {
  return {
    route: { ...route, reasoning: { ...reasoning, engineKind: engine.spec.kind } },
    context: engine.running.context,
    isOllama: isOllama(engine),
    timeoutMs: engine.spec.probeTimeout,
    signal,
  };
}

/** llama.cpp writes its log from a thread of its own, which on a busy machine can lag behind its first answer. */
async function readLoadLog(running: RunningEngine, signal: AbortSignal): Promise<string> {
  const { logFile, asLlamaCpp } = running;
  const deadlineMs = performance.now() + LOG_LAG_MS;
  for (; ; await pause(LOG_POLL_MS, signal)) {
    const log = logFile ? await readTail(logFile, MAX_READ_LOG_BYTES) : ((await running.readLog?.()) ?? '');
    const lags = logFile && asLlamaCpp && !LOAD_IS_LOGGED.test(log) && performance.now() < deadlineMs;
    if (!lags || signal.aborted) return withoutDryPasses(log).slice(-MAX_LOAD_LOG_BYTES);
  }
}

/** Starts an engine, and returns once the model has answered a request at the declared context. */
export function load(spec: EngineSpec, model: ServedModel, host: EngineHost): Promise<Loaded> {
  return withDeadline(spec.loadTimeout, host.signal, async (signal) => {
    const running = await startEngine(spec, model, { ...host, signal });
    try {
      const { modelName } = await running.prepare(model, { alone: false, signal });
      // Some servers load the weights only on the first request, which must not be an agent's.
      const { problem, answeredAs, wantsCompletionTokens } = await probeEngine(running, modelName, signal);
      if (problem !== null) throw new Error(problem);
      const loadLog = await readLoadLog(running, signal);
      const server = running.context === null ? await inspectServer(running, modelName) : null;
      if (server?.program === 'ollama' && Number(host.overlap) > 1)
        throw new RefusedSettingError(`the server is an Ollama. ${OLLAMA_SHARES_CACHE}`);
      const context = server ? server.context : running.context;
      const isTooSmall = context !== null && context < (model.context ?? 0);
      return {
        spec,
        running: { ...running, context },
        listener: await findListener(running.baseUrl),
        loadLog,
        server,
        wantsCompletionTokens,
        probe: { context, askedAs: modelName, answeredAs },
        charsPerToken: isTooSmall ? await measureCharsPerToken(running, modelName, signal) : null,
      };
    } catch (error) {
      await running.stop();
      throw error;
    }
  });
}
