import { type Forecast, forecastOf } from './forecast.js';
import { listOffers, type Offer } from './offers.js';
import { rankOffers } from './rank.js';
import { hasItsShare } from './share.js';
import type { Choice, Demand, NodeView, Situation } from './situation.js';
import { othersFinishSooner } from './sooner.js';

function isWorthTaking(node: NodeView, offer: Offer, offers: Offer[], forecast: Forecast): boolean {
  if (offer.commits && hasItsShare(node, offer, offers, forecast)) return false;
  return !othersFinishSooner(node, offer, offers, forecast);
}

function bestOffer(name: string, situation: Situation, among: 'all' | 'cold'): Offer | undefined {
  const node = situation.nodes.find((candidate) => candidate.name === name);
  if (!node?.available) return undefined;
  const offers = listOffers(situation);
  if (!offers.some(({ takers }) => takers.includes(node))) return undefined;
  const forecast = forecastOf(situation);
  return rankOffers(node, offers, forecast)
    .filter(({ demand }) => among === 'all' || !forecast.serves(node, demand))
    .find((offer) => isWorthTaking(node, offer, offers, forecast));
}

/** The pool from which a node should claim its next block. Null means nothing now: ask again later. */
export function place(node: string, situation: Situation): Choice | null {
  const offer = bestOffer(node, situation, 'all');
  return offer ? { demand: offer.demand, pool: offer.pool } : null;
}

/** The model that a node will probably load next, so that its weights can be fetched beforehand. */
export function nextModel(node: string, situation: Situation): Demand | null {
  return bestOffer(node, situation, 'cold')?.demand ?? null;
}
