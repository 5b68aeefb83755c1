export * from './best.js';
export * from './cell.js';
export * from './comparison.js';
export * from './decision.js';
export { Estimate } from './estimate.js';
export { buildFactor, NO_LEVEL } from './factors.js';
export { type Gate, computeGates } from './gates.js';
export { type HorizonEstimate, computeHorizon } from './horizon.js';
export { holm, newcombe } from './intervals.js';
export type { Look } from './looks.js';
export * from './matrix.js';
export { computeMoments, padded } from './padded.js';
export type { Pair } from './pairs.js';
export * from './pass-at-k.js';
export * from './power.js';
export * from './rates.js';
export { createGenerator, drawNormal, resampledSum, seededDraw } from './random.js';
export { signFlipP } from './resample.js';
export {
  byArm,
  isAccepted,
  isScored,
  listUncredited,
  type Measure,
  onceForEachArm,
  type TrialRow,
  applyMeasure,
} from './rows.js';
export * from './ties.js';
export { percent, points } from './percent.js';
export { type Caveat, computeHardwareMix, type Warning } from './warnings.js';
export * from './summary.js';
export { MIN_SLOTS } from './stopping/forecast.js';
export { buildSlotFinder } from './stopping/series.js';
export * from './stopping/stopping.js';
export * from './savings.js';
export * from './synthetic.js';
export * from './speeds.js';
