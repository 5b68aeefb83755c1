import { fields } from '#libs/client/graphql';
import type { MemoryNeed } from '#libs/core/protocol';
import { describeBytes } from '#libs/core/spec';
import { ASSUMED_TOOL_SHARE, type OverlapAdvice } from '#libs/scheduling/placement';

export const FIT = {
  ...fields('node', 'verdict', 'reason', 'trainedContext', 'takesTools'),
  memory: {
    ...fields('context', 'slots', 'weightsBytes', 'cacheBytes', 'computeBytes', 'totalBytes'),
    ...fields('roomBytes', 'onGpu', 'largestContext', 'largestOverlap', 'basis'),
  },
};

export const OVERLAP_ADVICE = fields('node', 'overlap', 'toolShare', 'savedShare');

export function describeRoom({ roomBytes, onGpu }: MemoryNeed): string {
  return `${describeBytes(roomBytes)} ${onGpu ? 'on the GPU' : 'in host memory'}`;
}

export function describeNeed(memory: MemoryNeed): string {
  return `needs about ${describeBytes(memory.totalBytes)}, and has ${describeRoom(memory)}`;
}

export function describeOverlap({ node, overlap, toolShare, savedShare }: OverlapAdvice): string {
  const percent = (share: number): string => `${Math.round(100 * share)}%`;
  const saving =
    toolShare === null
      ? `If tools take ${percent(ASSUMED_TOOL_SHARE)} of an attempt's time, that saves`
      : `Tools took ${percent(toolShare)} of earlier attempts' time, so that would save`;
  return `${node} has the memory for \`overlap: ${overlap}\`. ${saving} about ${percent(savedShare)} of its time.`;
}
