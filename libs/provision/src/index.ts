export * from './errors.js';
export { downloadsIn, writeHome } from './home.js';
export * from './provider.js';
