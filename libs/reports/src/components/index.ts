// The tables and charts of the console and the static report. They run in a browser too, and keep no state.

export * from './attempt.js';
export * from './basics.js';
export * from './chart.js';
export * from './checks.js';
export * from './costs.js';
export * from './decision.js';
export * from './diff.js';
export * from './engine-use.js';
export * from './forest.js';
export * from './heat.js';
export * from './leaderboard.js';
export * from './limitations.js';
export * from './method.js';
export * from './review.js';
export * from './speeds.js';
export * from './style.js';
export * from './turn.js';
