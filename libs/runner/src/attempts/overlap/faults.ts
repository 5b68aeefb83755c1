// Lays a fault that ends several attempts at once to the one that caused it.

import { greatest } from 'd3-array';
import { type ExchangeOutline, isAnswered } from '#libs/analysis/wire';
import { sumOf } from '#libs/core/collections';
import { findGpuLoss } from '#libs/engines/drivers';
import type { MachineStop } from '#libs/runner/guard';

/** An attempt caused a shortage of memory if it holds this many times what all the others hold. */
const DOMINANCE = 2;

export interface Incident<Attempt> {
  /** Null if it cannot be laid to any of them. */
  culprit: Attempt | null;
  /** How the engine failed. */
  failure: string | null;
  machine: MachineStop | null;
}

/** Remembers with whose request an engine's trouble began. Whatever follows only met that trouble. */
export class Suspects<Attempt> {
  /** The first whose connection broke, or whose request lost the GPU, since the last answer. */
  broke: Attempt | null = null;
  /** The first whose request was closed before any token, since the last answer. */
  hung: Attempt | null = null;

  note(attempt: Attempt, exchange: ExchangeOutline): void {
    const { closedBy, engineFault, error, firstTokenMs } = exchange;
    if (isAnswered(exchange)) this.clear();
    else if (closedBy === 'engine' || (engineFault && findGpuLoss(error ?? ''))) this.broke ??= attempt;
    else if (closedBy && firstTokenMs === null) this.hung ??= attempt;
  }

  clear(): void {
    this.broke = null;
    this.hung = null;
  }
}

/** Null where they are short of memory only together. */
export function findMemoryHog<Attempt extends { memoryBytes: number }>(attempts: Attempt[]): Attempt | null {
  const largest = greatest(attempts, ({ memoryBytes }) => memoryBytes);
  const allBytes = sumOf(attempts, ({ memoryBytes }) => memoryBytes);
  return largest && largest.memoryBytes > DOMINANCE * (allBytes - largest.memoryBytes) ? largest : null;
}
