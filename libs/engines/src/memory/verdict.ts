import { range } from 'd3-array';
import { sumOf } from '#libs/core/collections';
import type { Fit, FitVerdict, MemoryNeed, ModelShape } from '#libs/core/protocol';
import { describeBytes, MAX_OVERLAP } from '#libs/core/spec';
import type { MemoryOptions } from '#libs/engines/drivers';
import { estimateMemory, findLargestContext, type MemoryEstimate, sumEstimate } from './estimate.js';

/** With no context given, llama.cpp takes what fits, down to this. */
const SMALLEST_CONTEXT = 4096;

/** The memory that an engine has for models. */
export interface Room {
  /** 0 for host memory. */
  gpus: number;
  totalBytes: number;
  freeBytes: number;
}

/** What the engine reported when it loaded these weights with these options. */
export interface MeasuredLoad {
  context: number;
  bytes: number;
}

export interface SizedModel {
  shape: ModelShape;
  context: number | undefined;
  options: MemoryOptions;
  /** False for an engine that lays its cache out in a way of its own. */
  followsLlamaCpp: boolean;
  load: MeasuredLoad | undefined;
  /** The node's `overlap`, which the slots of `options` include. Absent if attempts cannot take turns at this model. */
  overlap?: number | undefined;
}

function contextOf({ context, options }: SizedModel): number {
  return context ?? options.context ?? SMALLEST_CONTEXT;
}

function isCacheKnown({ shape, followsLlamaCpp }: SizedModel): boolean {
  return shape.isCacheKnown && followsLlamaCpp;
}

/** A known cache is exact, so a load's difference lies in buffers that hardly grow. Otherwise it lies in the cache. */
function correct(
  model: SizedModel,
  context: number,
  onGpu: boolean,
  triedOverlap: number = model.overlap ?? 1,
): MemoryEstimate & { totalBytes: number } {
  const { shape, options, load, overlap = 1 } = model;
  const slots = (options.slots / overlap) * triedOverlap;
  const estimate = estimateMemory(shape, context, { options: { ...options, slots }, onGpu });
  if (!load) return { ...estimate, totalBytes: sumEstimate(estimate) };
  const atLoad = estimateMemory(shape, load.context, { options, onGpu });
  const errorBytes = load.bytes - sumEstimate(atLoad);
  const growth = isCacheKnown(model) || atLoad.cacheBytes === 0 ? 1 : estimate.cacheBytes / atLoad.cacheBytes;
  const totalBytes = Math.max(estimate.weightsBytes, sumEstimate(estimate) + errorBytes * growth);
  return { ...estimate, totalBytes: Math.round(totalBytes) };
}

/**
 * The part of the estimate that is exact. A model is refused only on this, and a load decides the rest. An earlier load
 * never raises it: that load did fit, and an engine may count some memory twice.
 */
function findFloorBytes(model: SizedModel, onGpu: boolean): number {
  const { weightsBytes, cacheBytes, totalBytes } = correct(model, contextOf(model), onGpu);
  return Math.min(totalBytes, weightsBytes + (isCacheKnown(model) ? cacheBytes : 0));
}

function findLargestOverlap(models: SizedModel[], onGpu: boolean, roomBytes: number): number | null {
  if (models.some(({ overlap }) => overlap === undefined)) return null;
  const bytesWith = (overlap: number): number =>
    sumOf(models, (model) => correct(model, contextOf(model), onGpu, overlap).totalBytes);
  return range(MAX_OVERLAP, 0, -1).find((overlap) => bytesWith(overlap) <= roomBytes) ?? null;
}

function explainShortage({
  totalBytes,
  roomBytes,
  context,
  largestContext,
  largestOverlap,
  onGpu,
}: MemoryNeed): string {
  const size = `With a context of ${context} it needs about ${describeBytes(totalBytes)}, and ${onGpu ? 'the GPU' : 'the machine'} has room for ${describeBytes(roomBytes)}.`;
  const ways = [
    ...(largestOverlap === null ? [] : [`give the node \`overlap: ${largestOverlap}\``]),
    ...(largestContext === null ? [] : [`declare \`context: ${largestContext}\``]),
    'take a smaller quantisation',
    ...(onGpu ? ['declare `offload: partial`'] : []),
  ];
  return `${size} You can ${new Intl.ListFormat('en', { type: 'disjunction' }).format(ways)}.`;
}

/** The first model is the arm's own. The others lie beside it, at their own contexts. */
export function judgeFit([own, ...others]: [SizedModel, ...SizedModel[]], room: Room): Fit {
  const { shape, options, load } = own;
  const { trainedContext, takesTools } = shape;
  const onGpu = room.gpus > 0;
  const marginBytes = room.gpus * options.marginBytes;
  const roomBytes = Math.max(0, room.freeBytes - marginBytes);
  const besideBytes = sumOf(others, (model) => correct(model, contextOf(model), onGpu).totalBytes);
  const context = contextOf(own);
  const need = correct(own, context, onGpu);
  const isExact = isCacheKnown(own) && !options.loadsMore;
  const memory: MemoryNeed = {
    ...need,
    totalBytes: need.totalBytes + besideBytes,
    context,
    slots: options.slots,
    roomBytes,
    onGpu,
    largestContext: findLargestContext(
      shape,
      (tried) => correct(own, tried, onGpu).totalBytes + besideBytes <= roomBytes,
    ),
    largestOverlap: findLargestOverlap([own, ...others], onGpu, roomBytes),
    basis: load ? 'load' : isExact ? 'header' : 'rough',
  };
  const judged = (verdict: FitVerdict, reason: string | null): Fit => ({
    verdict,
    reason,
    memory,
    trainedContext,
    takesTools,
  });
  // Other programs may free their memory, so only the whole of it is a reason to refuse.
  if (sumOf([own, ...others], (model) => findFloorBytes(model, onGpu)) > room.totalBytes - marginBytes)
    return judged('TOO_LARGE', explainShortage(memory));
  if (memory.totalBytes > roomBytes) return judged('DOUBTFUL', explainShortage(memory));
  if (trainedContext !== null && (own.context ?? 0) > trainedContext)
    return judged(
      'DOUBTFUL',
      `It was trained for a context of ${trainedContext}, and an engine serves no more unless its args stretch that.`,
    );
  return judged('FITS', null);
}
