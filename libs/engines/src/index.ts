export { discoverEngines, type FoundEngine, usualPlaces } from './discover.js';
export * from './drivers.js';
export { type EngineHost, RefusedSettingError, type RunningEngine } from './engine.js';
export { ggufParts } from './gguf.js';
export { findGpuLoss } from './gpu-loss.js';
export * from './inspect.js';
export { probeEngine } from './probe.js';
export { podFailureOf } from './kubernetes/status.js';
