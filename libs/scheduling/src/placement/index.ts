export {
  canServe,
  isExcludedEverywhere,
  isExpected,
  isSelected,
  findMissingAbilities,
  matches,
  resolveServing,
} from './eligibility.js';
export { fitTimes } from './fit.js';
export * from './overlap.js';
export * from './place.js';
export * from './simulator/baseline.js';
export type { Outcome, Scenario } from './simulator/scenario.js';
export * from './simulator/simulate.js';
export type * from './farm-snapshot.js';
export * from './waiting.js';
export * from './outlook.js';
export * from './waves.js';
