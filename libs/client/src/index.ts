export { ApiError, type FarmAddress } from './connection.js';
export * from './node-client.js';
export * from './user-client.js';
