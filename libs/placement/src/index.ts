export * from './choose.js';
export * from './eligibility.js';
export * from './waiting.js';
