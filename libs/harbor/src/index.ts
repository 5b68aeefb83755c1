export { gradingOf as harborGradingOf } from './grade.js';
export * from './known-answers.js';
export * from './trial.js';
