// What the farm's present state looks like to someone who watches it.

import { groupBy, sumOf } from '#libs/collections';
import { canServe } from './eligibility.js';
import { blocksPerMs, forecastOf } from './forecast.js';
import { listOffers } from './offers.js';
import { place } from './place.js';
import type { NodeView, Situation } from './situation.js';

/**
 * - `starting`: it holds trials that have not begun.
 * - `unclaimed`: placement would give it a block now.
 * - `left_to_others`: it could take waiting work, which other nodes will finish sooner.
 * - `not_eligible`: work waits, and none that it may take.
 */
export type Idleness = 'starting' | 'unclaimed' | 'left_to_others' | 'not_eligible' | 'no_work';

/** Why an available node with this many running attempts has a free slot. */
export function idlenessOf(node: NodeView, running: number, situation: Situation): Idleness {
  if (sumOf(situation.claims, (claim) => (claim.node === node.name ? claim.trials : 0)) > running)
    return 'starting';
  const offers = listOffers(situation);
  if (offers.length === 0) return 'no_work';
  if (!offers.some(({ takers }) => takers.some(({ name }) => name === node.name))) return 'not_eligible';
  return place(node.name, situation) ? 'unclaimed' : 'left_to_others';
}

/** For each experiment whose pace is known: how long it needs, if it has its nodes to itself. */
export function msLeftOf(situation: Situation): Map<string, number> {
  const { nodes, demands, claims, paces } = situation;
  const forecast = forecastOf(situation);
  const left = new Map<string, number>();
  for (const [id, own] of groupBy(demands, ({ experimentId }) => experimentId)) {
    const ms = sumOf(own, (demand) => {
      const held = claims.filter(({ experimentId, model }) => experimentId === id && model === demand.model);
      const blocks =
        sumOf(demand.pools, (pool) => pool.blocks) +
        sumOf(held, ({ trials }) => trials) / demand.trialsPerBlock;
      const able = nodes.filter((node) => node.available && canServe(node, demand));
      const spentMs = sumOf(held, ({ elapsedMs }) => elapsedMs) / sumOf(able, ({ slots }) => slots);
      return blocks && Math.max(0, blocks / blocksPerMs(able, demand, forecast) - spentMs);
    });
    if (Number.isFinite(ms) && paces.some(({ experimentId }) => experimentId === id)) left.set(id, ms);
  }
  return left;
}
