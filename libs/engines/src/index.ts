import type { EngineSpec, ModelSpec } from '#libs/spec';
import { startCommand } from './command.js';
import type { EngineHost, RunningEngine, StartEngine } from './engine.js';
import { startLlamaCpp } from './llama-cpp.js';
import { connectOpenAi } from './openai.js';
import { startScripted } from './scripted.js';

export type { EngineHost, RunningEngine } from './engine.js';
export { probeEngine } from './probe.js';
export { endRecordedEngine } from './server-process.js';

const ENGINES: { [Kind in EngineSpec['kind']]: StartEngine<Kind> } = {
  'llama.cpp': startLlamaCpp,
  command: startCommand,
  openai: connectOpenAi,
  scripted: startScripted,
};

export function startEngine(engine: EngineSpec, model: ModelSpec, host: EngineHost): Promise<RunningEngine> {
  return (ENGINES[engine.kind] as StartEngine<EngineSpec['kind']>)(engine, model, host);
}
