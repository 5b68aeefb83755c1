import { readFileSync } from 'node:fs';
import { builtFile } from '#libs/host/system';

let build: string | undefined;

/** The hash of this program's sources. What one build derives, no other reads, so no change of a rule can leave an old number. */
export function identifyBuild(): string {
  return (build ??= readFileSync(builtFile('.built'), 'utf8'));
}
