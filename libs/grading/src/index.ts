export * from './evaluation.js';
export * from './grader.js';
export { gradeOf } from './judge.js';
export * from './rounds.js';
export * from './soundness.js';
export * from './withhold.js';
export * from './work.js';
