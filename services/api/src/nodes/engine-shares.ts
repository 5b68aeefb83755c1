import { Injectable } from '@nestjs/common';
import type { Presence } from '#libs/core/protocol';

const WINDOW_MS = 60_000;
/** A shorter time tells only of one request. */
const SHORTEST_MS = 5000;

interface Reading {
  atMs: number;
  engineMs: Map<string, number>;
}

/** For how much of the last minute each node's engine has worked, from the growth of the node's totals. */
@Injectable()
export class EngineShares {
  private readonly readings = new Map<string, Reading[]>();

  note(node: string, totals: Presence['engineMs'], atMs: number = performance.now()): void {
    const engineMs = new Map(Object.entries(totals));
    const recent = (this.readings.get(node) ?? []).filter((reading) => atMs - reading.atMs <= WINDOW_MS);
    const hasRestarted = [...(recent.at(-1)?.engineMs ?? [])].some(
      ([name, ms]) => (engineMs.get(name) ?? 0) < ms,
    );
    this.readings.set(node, [...(hasRestarted ? [] : recent), { atMs, engineMs }]);
  }

  /** Of its busiest engine. */
  shareOf(node: string): number | null {
    const readings = this.readings.get(node) ?? [];
    const [first] = readings;
    const last = readings.at(-1);
    if (!first || !last || last.atMs - first.atMs < SHORTEST_MS) return null;
    const workedMs = [...last.engineMs].map(([name, ms]) => ms - (first.engineMs.get(name) ?? 0));
    return Math.min(1, Math.max(0, ...workedMs) / (last.atMs - first.atMs));
  }
}
