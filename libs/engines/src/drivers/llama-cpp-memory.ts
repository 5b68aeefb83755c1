import { lastOf, serverSlots } from './llama-cpp-args.js';

const MIB = 1024 ** 2;
/** For each cached number. A quantised block of 32 also has a scale. */
const CACHE_TYPE_BYTES: Record<string, number> = {
  f32: 4,
  q8_0: 34 / 32,
  q5_1: 24 / 32,
  q5_0: 22 / 32,
  q4_1: 20 / 32,
  q4_0: 18 / 32,
  iq4_nl: 18 / 32,
};
const MORE_WEIGHTS = [
  '-md',
  '--model-draft',
  '--spec-draft-model',
  '-mm',
  '--mmproj',
  '--lora',
  '--lora-scaled',
];

/** The options of `llama-server` that change how much memory a model takes. */
export interface MemoryOptions {
  slots: number;
  /** For each slot, where the args set it. */
  context: number | null;
  keyBytes: number;
  valueBytes: number;
  /** The tokens that it evaluates in one step. */
  batch: number;
  usesFlashAttention: boolean;
  cachesPastWindow: boolean;
  /** What it leaves free on each GPU, by moving layers to the processor. */
  marginBytes: number;
  /** It also loads a draft model, a projector or an adapter. */
  loadsMore: boolean;
  /** So the header does not say whether the model is shown tools. */
  replacesTemplate: boolean;
}

/**
 * Like the server, it takes an option from the args, or else from its variable. Under `overlap: N` a model is loaded
 * with N times the slots, and each slot keeps its context.
 */
export function readMemoryOptions(
  args: string[],
  slots: number,
  env: NodeJS.ProcessEnv = {},
  overlap: number = 1,
): MemoryOptions {
  const valueOf = (variable: string, ...names: string[]): string =>
    (lastOf(args, names)?.value ?? env[`LLAMA_ARG_${variable}`] ?? '').toLowerCase();
  const isOff = (value: string): boolean => ['off', 'false', '0', 'disabled'].includes(value);
  const bytesOf = (type: string): number =>
    (Object.hasOwn(CACHE_TYPE_BYTES, type) && CACHE_TYPE_BYTES[type]) || 2;
  const parallel = serverSlots(args, slots) || slots;
  const layers = valueOf('N_GPU_LAYERS', '-ngl', '--gpu-layers', '--n-gpu-layers');
  const movesLayers = ['', 'auto', '-1'].includes(layers) && !isOff(valueOf('FIT', '-fit', '--fit'));
  const marginMib = Number.parseInt(valueOf('FIT_TARGET', '-fitt', '--fit-target'));
  return {
    slots: parallel * overlap,
    context: Math.floor(Number(valueOf('CTX_SIZE', '-c', '--ctx-size')) / parallel) || null,
    keyBytes: bytesOf(valueOf('CACHE_TYPE_K', '-ctk', '--cache-type-k')),
    valueBytes: bytesOf(valueOf('CACHE_TYPE_V', '-ctv', '--cache-type-v')),
    batch: Math.min(
      Number(valueOf('UBATCH', '-ub', '--ubatch-size')) || 512,
      Number(valueOf('BATCH', '-b', '--batch-size')) || 2048,
    ),
    usesFlashAttention: !isOff(valueOf('FLASH_ATTN', '-fa', '--flash-attn')),
    cachesPastWindow: lastOf(args, ['--swa-full']) !== null,
    marginBytes: movesLayers ? (Number.isNaN(marginMib) ? 1024 : marginMib) * MIB : 0,
    loadsMore: lastOf(args, MORE_WEIGHTS) !== null,
    replacesTemplate: lastOf(args, ['--chat-template', '--chat-template-file']) !== null,
  };
}
