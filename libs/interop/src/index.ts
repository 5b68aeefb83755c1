export * from './atif.js';
export * from './harbor-export.js';
export * from './harbor-import.js';
export * from './swe-bench.js';
