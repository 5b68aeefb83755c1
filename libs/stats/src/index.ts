export type { TrialGroup } from './factors.js';
export * from './matrix.js';
export * from './rates.js';
export type { Warning } from './warnings.js';
