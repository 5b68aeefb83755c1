/** Stands in for a text that could give a sealed task away. */
export const WITHHELD = 'Withheld, since the task is sealed.';

/** What a spec writes before a sealed set's name, in its list of tasks. */
export const SEALED_PREFIX = 'sealed:';

/** One part of a sealed task, as marks that give nothing of it away. */
export interface Trace {
  part: 'name' | 'prompt' | 'file';
  /** Each mark stands for a run of this many words, or for a line if this is null. */
  words: number | null;
  marks: string[];
  /** A text that has this many of them holds the part. */
  needed: number;
}

export interface SealedTraces {
  set: string;
  alias: string;
  traces: Trace[];
}
