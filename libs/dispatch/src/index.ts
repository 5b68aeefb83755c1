export * from './dispatcher.js';
export * from './supervised.js';
