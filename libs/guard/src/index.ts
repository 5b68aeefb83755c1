export * from './check.js';
export * from './guard.js';
export type { Hold, MachineStop } from './judge.js';
export type { Watch, WatchOptions, WatchResult } from './watch.js';
