export * from './store.js';
export type { Vault } from './vault.js';
