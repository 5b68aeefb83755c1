export * from './errors.js';
export { downloadsIn, writeHome } from './home.js';
export type { SharedLocks } from './lock.js';
export * from './provider.js';
