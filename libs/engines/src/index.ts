export { discoverEngines, type FoundEngine, type Places, usualPlaces } from './discover.js';
export * from './drivers.js';
export {
  type EngineCheck,
  type EngineHost,
  type EngineModel,
  type Prepared,
  type PrepareOptions,
  RefusedSettingError,
  type RunningEngine,
} from './engine.js';
export { ggufParts } from './gguf.js';
export { findGpuLoss } from './gpu-loss.js';
export * from './inspect.js';
export { probeEngine } from './probe.js';
export { podFailureOf } from './kubernetes/status.js';
