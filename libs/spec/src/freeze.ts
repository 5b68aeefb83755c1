import { createHash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import type { ExperimentSpec, ModelSpec } from './experiment.js';

export interface FrozenTask {
  name: string;
  hash: string;
  tags: string[];
}

/** A spec with every default filled in and every task named by its content. */
export type FrozenSpec = Omit<ExperimentSpec, 'tasks'> & { tasks: FrozenTask[] };

/** SHA-256 of a value's JSON, whatever the order of its keys. */
export function hashOf(value: object): string {
  return createHash('sha256').update(stringify(value)).digest('hex');
}

/** Two models with one key can share a loaded engine. */
export function warmKeyOf({ engine, id, context, args }: ModelSpec): string {
  return hashOf({ engine, id, context, args });
}

/** An entry that the spec is known to have, such as the model of a planned trial. */
export function entryOf<Value>(entries: Record<string, Value>, name: string): Value {
  if (!Object.hasOwn(entries, name)) throw new Error(`The spec has no entry named "${name}"`);
  return entries[name] as Value;
}
