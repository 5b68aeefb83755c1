import { isAbsolute } from 'node:path';
import type { EngineModel, SpecOf } from './engine.js';
import { BY_LAST_USE } from './llama-cpp-slots.js';

const PARALLEL = ['-np', '--parallel'];
const CONTEXT = ['-c', '--ctx-size'];
const CACHE_RAM = ['-cram', '--cache-ram'];
const UNIFIED = ['-kvu', '--kv-unified'];
const NOT_UNIFIED = ['-no-kvu', '--no-kv-unified'];
const OTHER_WEIGHTS = [
  '-m',
  '--model',
  '-mu',
  '--model-url',
  '-hf',
  '-hfr',
  '--hf-repo',
  '-dr',
  '--docker-repo',
];
/** Not every option with a path: a log file changes all the time. */
const READS_FILE =
  /^(--(lora|control-vector)(-scaled)?|--(chat-template|grammar|json-schema)-file|--mmproj|--model-draft|--spec-draft-model|-mm|-md|-jf)$/;

type Engine = SpecOf<'llama.cpp'>;

/** The last of these options, which is the one that counts. In a long option, _ stands for -. */
export function lastOf(args: string[], names: string[]): { name: string; value: string | undefined } | null {
  const words = args.map((word) => (word.startsWith('--') ? word.replaceAll('_', '-') : word));
  const index = words.findLastIndex((word) => names.includes(word));
  const name = words[index];
  return name ? { name, value: args[index + 1] } : null;
}

/** The args may ask for more slots than the node has, as for an agent that makes requests side by side. */
export function serverSlots(args: string[], slots: number): number {
  return Number(lastOf(args, PARALLEL)?.value ?? slots);
}

export function refusedOptions(engine: Engine, model: EngineModel, slots: number): string[] {
  const args = [...engine.args, ...model.args];
  const parallel = serverSlots(args, slots);
  const sharing = lastOf(args, [...UNIFIED, ...NOT_UNIFIED]);
  const context = lastOf(model.args, CONTEXT);
  const share = Math.floor(Number(context?.value) / parallel);
  const weights = lastOf(args, OTHER_WEIGHTS);
  return [
    !(Number.isInteger(parallel) && parallel >= slots) &&
      `${lastOf(args, PARALLEL)?.name} in args (it must be at least the node's slots, ${slots})`,
    sharing &&
      UNIFIED.includes(sharing.name) &&
      parallel > 1 &&
      `${sharing.name} in args (its slots would share one context, and one could starve another)`,
    context &&
      model.context !== undefined &&
      share !== model.context &&
      `${context.name} in args (it gives each slot a context of ${share} tokens, not the declared ${model.context})`,
    weights && `${weights.name} in args (the model's id names the weights)`,
  ].filter((refusal) => typeof refusal === 'string');
}

/** Later options win, so a declared context replaces one among the engine's args. */
export function sizedArgs(engine: Engine, model: EngineModel, slots: number): string[] {
  const args = [...engine.args, ...model.args];
  // Without -np there are four slots in one context. With it, -c is divided among them.
  const parallel = lastOf(args, PARALLEL) ? [] : ['-np', String(slots)];
  const context = model.context ? ['-c', String(model.context * serverSlots(args, slots))] : [];
  return [...args, ...parallel, ...context];
}

/** Why it could not give each attempt a whole context and a prompt cache of its own. */
export function refuseOverlap(engine: Engine, model: Pick<EngineModel, 'args' | 'context'>): string | null {
  const args = [...engine.args, ...model.args];
  const sharing = lastOf(args, [...UNIFIED, ...NOT_UNIFIED])?.name ?? '';
  if (UNIFIED.includes(sharing)) return `with ${sharing} in args, the attempts would share one context`;
  return model.context === undefined && !Number(lastOf(args, CONTEXT)?.value)
    ? 'the model declares no context, so the node cannot give each attempt the whole of it'
    : null;
}

/** They follow `sizedArgs`, and multiply its slots. */
export function overlapArgs(sized: string[], overlap: number): string[] {
  if (overlap === 1) return [];
  const multiply = (names: string[]): string => String(Number(lastOf(sized, names)?.value) * overlap);
  return ['-np', multiply(PARALLEL), '-c', multiply(CONTEXT), ...BY_LAST_USE];
}

/** The adapters, templates and the like that these args name by absolute paths. A value may be `FILE:SCALE,FILE:SCALE`. */
export function listFilesIn(args: string[]): string[] {
  return args
    .filter((_, index) => READS_FILE.test(args[index - 1]?.replaceAll('_', '-') ?? ''))
    .flatMap((value) => value.split(/,(?=\/)/))
    .map((file) => file.replace(/:-?[\d.]+$/, ''))
    .filter((file) => isAbsolute(file));
}

export function cacheRamArg(engine: Engine, model: EngineModel): string | undefined {
  return lastOf([...engine.args, ...model.args], CACHE_RAM)?.value;
}
