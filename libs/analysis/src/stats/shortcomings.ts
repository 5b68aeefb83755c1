// Warnings of what an engine or a sandbox did otherwise than the experiment assumes.

import { SHORTCOMINGS } from '#libs/core/protocol';
import type { FindingCode } from '#libs/core/spec';
import type { TrialRow } from './rows.js';

function countWith(rows: TrialRow[], wanted: FindingCode): number {
  return rows.filter(({ findings }) => findings.some(({ code }) => code === wanted)).length;
}

const TIME_CHANGED: string[] = [
  'OVERLAP_SLOWED',
  'OVERLAP_GAINED_TIME',
  'OVERLAP_CACHE_CHANGED',
  'OVERLAP_TIMEOUT',
] satisfies FindingCode[];

function lacksOf({ traits }: TrialRow): string | null {
  return traits?.fingerprint[SHORTCOMINGS.sandbox] ?? null;
}

export const SHORTCOMING_RULES: Record<string, (rows: TrialRow[]) => string | false> = {
  SANDBOX_LIMITED(rows) {
    const limited = rows.filter(lacksOf);
    const lacks = [...new Set(limited.map(lacksOf))].sort().join('; ');
    return (
      limited.length > 0 &&
      `${limited.length} of ${rows.length} trials ran in a sandbox that lacks something that agents need (${lacks}), which may lower the rate. In ${countWith(limited, 'SANDBOX_REFUSED')} of them a command was seen to be refused.`
    );
  },
  WARM_CACHE(rows) {
    const count = countWith(rows, 'CACHE_CARRIED_OVER');
    return (
      count > 0 &&
      `${count} of ${rows.length} trials began with the engine's prompt cache not empty. Their times may be too low, and depend on their order.`
    );
  },
  OVERLAP_DISTURBED(rows) {
    const count = rows.filter(({ findings }) =>
      findings.some(({ code }) => TIME_CHANGED.includes(code)),
    ).length;
    return (
      count > 0 &&
      `${count} of ${rows.length} trials were disturbed by the attempts that they took turns with, so their times may not be what they would be alone.`
    );
  },
  LARGER_CONTEXT(rows) {
    const count = countWith(rows, 'CONTEXT_EXCEEDED');
    return (
      count > 0 &&
      `In ${count} of ${rows.length} trials the engine took prompts larger than the declared context. An engine that keeps to it would have refused them.`
    );
  },
};
