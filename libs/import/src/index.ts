export * from './experiment.js';
export * from './rows.js';
