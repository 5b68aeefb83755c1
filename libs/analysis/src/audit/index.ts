export type { WireEvidence } from './audit.js';
export { isAskedFor } from './asks.js';
export * from './findings.js';
export * from './lines.js';
export * from './measure.js';
export * from './preflight.js';
export * from './status.js';
export { listFileWrites } from './writes.js';
