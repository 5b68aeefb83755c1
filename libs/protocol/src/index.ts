export type * from './evidence.js';
export * from './joining.js';
export * from './node-api.js';
export * from './results.js';
export type * from './steps.js';
export * from './telemetry.js';
export * from './temporal.js';
export * from './weights.js';
