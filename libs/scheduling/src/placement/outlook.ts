// What the farm's present state looks like to someone who watches it.

import { group } from 'd3-array';
import { sumOf } from '#libs/core/collections';
import { canServe } from './eligibility.js';
import { blocksPerMs, computeForecast } from './forecast.js';
import { listOffers } from './offers.js';
import { countAttemptsAtOnce } from './overlap.js';
import { place } from './place.js';
import type { NodeView, FarmSnapshot } from './farm-snapshot.js';

/**
 * - `starting`: it holds trials that have not begun.
 * - `unclaimed`: placement would give it a block now.
 * - `left_to_others`: it could take waiting work, which other nodes will finish sooner.
 * - `not_eligible`: work waits, and none that it may take.
 */
export type Idleness = 'starting' | 'unclaimed' | 'left_to_others' | 'not_eligible' | 'no_work';

/** Why an available node with this many running attempts has a free slot. */
export function measureIdleness(node: NodeView, running: number, snapshot: FarmSnapshot): Idleness {
  if (sumOf(snapshot.claims, (claim) => (claim.node === node.name ? claim.trials : 0)) > running)
    return 'starting';
  const offers = listOffers(snapshot);
  if (offers.length === 0) return 'no_work';
  if (!offers.some(({ takers }) => takers.some(({ name }) => name === node.name))) return 'not_eligible';
  return place(node.name, snapshot) ? 'unclaimed' : 'left_to_others';
}

/** For each experiment whose pace is known: how long it needs, if it has its nodes to itself. */
export function computeMsLeft(snapshot: FarmSnapshot): Map<string, number> {
  const { nodes, workByModel, claims, trialDurations } = snapshot;
  const forecast = computeForecast(snapshot);
  const left = new Map<string, number>();
  for (const [id, own] of group(workByModel, ({ experimentId }) => experimentId)) {
    const ms = sumOf(own, (modelWork) => {
      const held = claims.filter(
        ({ experimentId, model }) => experimentId === id && model === modelWork.model,
      );
      const blocks =
        sumOf(modelWork.pools, (pool) => pool.blocks) +
        sumOf(held, ({ trials }) => trials) / modelWork.trialsPerBlock;
      const able = nodes.filter((node) => node.available && canServe(node, modelWork));
      const spentMs = sumOf(held, ({ elapsedMs }) => elapsedMs) / sumOf(able, countAttemptsAtOnce);
      return blocks && Math.max(0, blocks / blocksPerMs(able, modelWork, forecast) - spentMs);
    });
    if (Number.isFinite(ms) && trialDurations.some(({ experimentId }) => experimentId === id))
      left.set(id, ms);
  }
  return left;
}
