export { ApiError, isDamage } from './connection.js';
export * from './joining.js';
export * from './node-client.js';
export * from './user-client.js';
