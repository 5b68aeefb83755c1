export * from './damage.js';
export * from './store.js';
export * from './transcripts.js';
