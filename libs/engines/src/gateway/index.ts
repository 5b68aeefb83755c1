export { describeFault } from './blame.js';
export { samplerRefusal, withDeclaredSettings } from './declared.js';
export * from './gateway.js';
export { REFUSALS_IN_A_LOOP } from './loops.js';
export * from './record.js';
export { relay, type SlotClaim, type SlotOwner, type Upstream } from './relay.js';
export { reasoningRefusal } from './reasoning.js';
