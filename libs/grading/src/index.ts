export * from './grader.js';
export * from './soundness.js';
export * from './withhold.js';
export { gradeOf } from './judge.js';
