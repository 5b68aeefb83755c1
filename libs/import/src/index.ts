export * from './experiment.js';
export { FIELDS } from './fields.js';
export * from './rows.js';
