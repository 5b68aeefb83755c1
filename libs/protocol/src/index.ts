export type * from './evidence.js';
export * from './node-api.js';
export * from './results.js';
export type * from './steps.js';
export * from './temporal.js';
