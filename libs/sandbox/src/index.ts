export * from './helper.js';
export * from './open.js';
export * from './sandbox.js';
