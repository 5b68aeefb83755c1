// Results as text, in the words that the console, the report and the terminal share.

export * from './arms.js';
export * from './diffs.js';
export * from './energy.js';
export * from './evidence.js';
export * from './exports.js';
export * from './leaderboard.js';
export * from './numbers.js';
export * from './results.js';
export * from './reviews.js';
export * from './speeds.js';
export * from './tests.js';
export * from './text.js';
export * from './warnings.js';
