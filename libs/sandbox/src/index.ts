export type { Containers } from './containers/containers.js';
export { type Image, ImageError } from './containers/engine.js';
export * from './helper.js';
export * from './host-proxy.js';
export * from './open.js';
export * from './sandbox.js';
export * from './probes.js';
