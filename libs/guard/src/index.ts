export * from './check.js';
export * from './guard.js';
export type { MachineStop } from './judge.js';
