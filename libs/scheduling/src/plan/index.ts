export type { CheckHistory, PlannedChecks } from './checks.js';
export * from './plan.js';
export type { History, PastTrials, Timing } from './times.js';
export type { PlannedReuse, PlannedStopping } from './savings.js';
export type { Fits, PlannedFit } from './fit.js';
export { USUAL_TRIAL } from './speeds.js';
export type { PlannedOverlap } from './overlap.js';
