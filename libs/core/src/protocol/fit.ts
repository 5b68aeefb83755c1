import { type ArmModel, partsOf, type ServedModel } from '#libs/core/spec';
import type { ModelShape } from './model-shape.js';

export const FIT_VERDICTS = ['FITS', 'DOUBTFUL', 'TOO_LARGE', 'MISSING', 'UNKNOWN'] as const;
export type FitVerdict = (typeof FIT_VERDICTS)[number];

/** In one question to a node, which keeps it far below Temporal's limit on a payload. */
export const FITS_AT_ONCE = 20;

export interface FitPart extends Omit<ServedModel, 'maxOutput' | 'sampler' | 'enforce'> {
  /** For weights that neither the farm nor the node has yet. */
  shape?: ModelShape | undefined;
}

/** An arm's own model, then its auxiliary. They share the node's memory. */
export type FitQuery = FitPart[];

export function buildFitQuery(model: ArmModel): FitQuery {
  return partsOf(model).map(({ maxOutput, sampler, enforce, ...part }) => part);
}

export interface MemoryNeed {
  /** Of each slot. The sizes are for this context. */
  context: number;
  slots: number;
  weightsBytes: number;
  cacheBytes: number;
  computeBytes: number;
  /** With an auxiliary model, and with what a real load has corrected. */
  totalBytes: number;
  /** What is free for a model, with none loaded. */
  roomBytes: number;
  /** Otherwise the node has no GPU, and the sizes are of host memory. */
  onGpu: boolean;
  /** Up to the trained context. Null if even the weights do not fit. */
  largestContext: number | null;
  /** The largest `overlap` with which this context fits. Null if none does, or the node cannot overlap this model. */
  largestOverlap: number | null;
  /** `load`: a real load of these weights has corrected it. `rough`: only the weights are exact. */
  basis: 'header' | 'load' | 'rough';
}

/** Whether a node has a model, and the memory for it. Null means not known. */
export interface Fit {
  verdict: FitVerdict;
  /** What is wrong or unknown, and what can be done about it. */
  reason: string | null;
  memory: MemoryNeed | null;
  trainedContext: number | null;
  takesTools: boolean | null;
}

export function fitWithoutEstimate(verdict: 'MISSING' | 'UNKNOWN', reason: string | null): Fit {
  return { verdict, reason, memory: null, trainedContext: null, takesTools: null };
}
