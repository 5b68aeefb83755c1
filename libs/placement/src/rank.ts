import { groupBy, sumOf } from '#libs/collections';
import { fits, servingOn } from './eligibility.js';
import { blocksPerMs, type Forecast } from './forecast.js';
import { type Offer, peersOn } from './offers.js';
import type { NodeView } from './situation.js';

/** When the nodes that already serve the offer would finish it. Infinite if there is none. */
function drainMs(offer: Offer, node: NodeView, forecast: Forecast): number {
  const servers = peersOn(offer, node).filter((peer) => forecast.serves(peer, offer.demand));
  return offer.pool.blocks / blocksPerMs(servers, offer.demand, forecast);
}

function compare(a: number[], b: number[]): number {
  const at = a.findIndex((value, index) => value !== b[index]);
  return at === -1 ? 0 : Math.sign((a[at] ?? 0) - (b[at] ?? 0));
}

/**
 * The offers that a node may take, best first. Ties keep the order of the demands, so under `like` every
 * kind of hardware begins on the same model, and their speeds can be compared while the shares are open.
 */
export function rankOffers(node: NodeView, offers: Offer[], forecast: Forecast): Offer[] {
  const mine = offers.filter(({ takers }) => takers.includes(node));
  const byLoad = groupBy(mine, ({ demand }) => servingOn(demand, node.name).warmKey);
  const positions = new Map(mine.map((offer, position) => [offer, position]));

  const ranked = [...byLoad.values()].flatMap((sharing) => {
    const servedInMs = sumOf(sharing, (offer) => drainMs(offer, node, forecast));
    const firstPosition = sharing[0] ? (positions.get(sharing[0]) ?? 0) : 0;
    return sharing.map((offer) => {
      const { demand, stranded, commits } = offer;
      const isWarm = forecast.serves(node, demand);
      const rank = [
        -demand.spec.priority,
        Number(!isWarm),
        // Not before warmth: each stranded block brings its other models, and would cost a round of loads.
        Number(stranded),
        Number(!fits(node, demand)),
        -servedInMs,
        // What few others can run, or hold in memory, would be left for last if this node did not take it.
        isWarm ? 0 : peersOn(offer, node).filter((peer) => fits(peer, demand)).length,
        firstPosition,
        Number(commits),
      ];
      return { offer, rank };
    });
  });
  return ranked.sort((a, b) => compare(a.rank, b.rank)).map(({ offer }) => offer);
}
