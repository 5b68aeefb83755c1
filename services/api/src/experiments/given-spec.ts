import { SEALED_PREFIX } from '#libs/protocol';
import { parseYaml } from '#libs/spec';

export const FILE = 'spec';

/** A caller may send a spec, or its YAML or JSON text. */
export function specFrom(given: unknown): unknown {
  return typeof given === 'string' ? parseYaml(given, FILE) : given;
}

export function unknownTask(reference: string): string {
  return reference.startsWith(SEALED_PREFIX)
    ? `no set named "${reference.slice(SEALED_PREFIX.length)}" has been sealed`
    : `no task named "${reference}" has been pushed; use \`trialfarm task push\`, or give it inline`;
}
