export { describeFault } from './blame.js';
export * from './gateway.js';
export * from './record.js';
export { relay, type Upstream } from './relay.js';
