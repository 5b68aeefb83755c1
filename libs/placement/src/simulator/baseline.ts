import { sumOf } from '#libs/collections';
import { listOffers, type Offer } from '../offers.js';
import type { Choice, Situation } from '../situation.js';

/**
 * The baseline: one queue that goes task by task through all models, and whoever asks gets its head.
 * The head belongs to the model with the most blocks left. It respects ties, but ignores warmth and speed.
 */
export function firstComeFirstServed(name: string, situation: Situation): Choice | null {
  const mine = listOffers(situation).filter(({ takers }) => takers.some((node) => node.name === name));
  const left = ({ demand }: Offer): number => sumOf(demand.pools, ({ blocks }) => blocks);
  const [head] = mine.sort((a, b) => Number(a.commits) - Number(b.commits) || left(b) - left(a));
  return head ? { demand: head.demand, pool: head.pool } : null;
}
