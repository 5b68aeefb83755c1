export * from './cache.js';
export { WeightsError, type WeightsSource } from './download.js';
export * from './push.js';
