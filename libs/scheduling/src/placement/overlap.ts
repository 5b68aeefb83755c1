// What a node gains when its attempts take turns at the engine.

import { sumOf } from '#libs/core/collections';
import type { NodeView } from './farm-snapshot.js';

/** For advice to a farm that has measured none. No estimate of time rests on it. */
export const ASSUMED_TOOL_SHARE = 0.3;
/** One more attempt takes a context's memory, which a smaller saving is not worth. */
const WORTHWHILE_SAVING = 0.05;

export interface OverlapAdvice {
  node: string;
  overlap: number;
  /** The part of an attempt's time in which the engine does not work. Null if the farm has measured none. */
  toolShare: number | null;
  /** The part of the node's time that it would save. */
  savedShare: number;
}

export function countAttemptsAtOnce({ slots, overlap = 1 }: NodeView): number {
  return slots * overlap;
}

/** Attempts, by their mean time and the part of it in which the engine worked. */
interface Timed {
  trials: number;
  meanMs: number;
  engineShare?: number | null | undefined;
}

/** Over the first of these sets in which any was measured. */
export function findEngineShare(...sets: Timed[][]): number | null {
  const msOf = ({ trials, meanMs }: Timed): number => trials * meanMs;
  for (const set of sets) {
    const measured = set.filter(({ engineShare = null }) => engineShare !== null);
    const totalMs = sumOf(measured, msOf);
    if (totalMs > 0) return sumOf(measured, (timed) => msOf(timed) * (timed.engineShare ?? 0)) / totalMs;
  }
  return null;
}

/**
 * How many times as many trials a node ends as it would one at a time. Turns are taken to vary widely, so that the
 * attempts are sometimes all in their tools: this is the mean value analysis of a closed queue. Even turns gain more.
 */
export function estimateOverlapGain(overlap: number, engineShare: number | null): number {
  if (engineShare === null) return 1;
  let gain = 1;
  let atEngine = engineShare;
  for (let attempts = 2; attempts <= overlap; attempts++) {
    const stay = engineShare * (1 + atEngine);
    gain = attempts / (1 - engineShare + stay);
    atEngine = gain * stay;
  }
  return gain;
}

/** Null if the node has the memory for no more, or overlaps enough already. */
export function adviseOverlap(
  { name: node, overlap: current = 1 }: Pick<NodeView, 'name' | 'overlap'>,
  largest: number | null,
  engineShare: number | null,
): OverlapAdvice | null {
  const saving = (from: number, to: number): number => {
    const share = engineShare ?? 1 - ASSUMED_TOOL_SHARE;
    return 1 - estimateOverlapGain(from, share) / estimateOverlapGain(to, share);
  };
  let overlap = current;
  while (overlap < (largest ?? 1) && (overlap === 1 || saving(overlap, overlap + 1) >= WORTHWHILE_SAVING))
    overlap++;
  if (overlap === current) return null;
  return {
    node,
    overlap,
    toolShare: engineShare === null ? null : 1 - engineShare,
    savedShare: saving(current, overlap),
  };
}
