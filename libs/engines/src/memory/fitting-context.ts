import { readMemoryOptions } from '#libs/engines/drivers';
import { estimateMemory, findLargestContext, sumEstimate } from './estimate.js';
import { openLocalFiles } from './header.js';
import { readModelShape } from './shape.js';

export interface FittingQuery {
  file: string;
  /** Those of the engine, then the model's. */
  args: string[];
  slots: number;
  overlap?: number | undefined;
  /** On the GPUs, with the model unloaded. llama.cpp's own margin is still to come off. */
  freeBytes: number;
}

/** The largest context with which the model stays on the GPU. Null if there is none, or the file cannot be read. */
export async function findFittingContext({
  file,
  args,
  slots,
  overlap,
  freeBytes,
}: FittingQuery): Promise<number | null> {
  const shape = await openLocalFiles(file)
    .then(readModelShape)
    .catch(() => null);
  const options = readMemoryOptions(args, slots, process.env, overlap);
  const roomBytes = freeBytes - options.marginBytes;
  return (
    shape &&
    findLargestContext(
      shape,
      (context) => sumEstimate(estimateMemory(shape, context, { options, onGpu: true })) <= roomBytes,
    )
  );
}
