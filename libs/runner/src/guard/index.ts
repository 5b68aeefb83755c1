export * from './check.js';
export { FullDiskError } from './disk-lookout.js';
export * from './guard.js';
export type { MachineStop } from './thresholds.js';
export { NO_ENERGY } from './energy.js';
