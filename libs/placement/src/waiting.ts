import { ABILITY_WORDS } from '#libs/spec';
import { canServe, isExpected, lacking, matches } from './eligibility.js';
import { listOffers } from './offers.js';
import type { Demand, NodeView, Pool, Situation } from './situation.js';

function namesOf(nodes: NodeView[]): string {
  return nodes.map(({ name }) => name).join(', ');
}

function unmatched({ serving, spec }: Demand, nodes: NodeView[]): string {
  const { names, labels } = spec.nodes;
  const wanted = [
    `an engine named "${serving.engine}"`,
    ...(names ? [`the name ${names.join(' or ')}`] : []),
    ...Object.entries(labels).map(([label, value]) => `the label ${label}: ${value}`),
  ];
  const known = [...new Set(nodes.flatMap(({ engines }) => engines))];
  return `a node with ${wanted.join(' and ')}. The farm's engines: ${known.join(', ') || 'none'}`;
}

/** How much longer the last of these absent nodes is waited for. */
function patienceLeft({ spec }: Demand, away: NodeView[]): string {
  const minutes = Math.ceil(Math.max(...away.map(({ awayMs }) => spec.patienceMs - awayMs)) / 60_000);
  return minutes < 120 ? `${minutes} min` : `${Math.round(minutes / 60)} h`;
}

function heldBack(demand: Demand, pools: Pool[], siblings: Demand[], nodes: NodeView[]): string {
  const named = pools.flatMap(({ node }) => node ?? []);
  if (named.length > 0) return `the nodes that must each run it, and cannot now: ${named.join(', ')}`;

  const servesOn = (hardware: string, model: Demand): boolean =>
    nodes.some((node) => node.hardware === hardware && isExpected(node, model) && canServe(node, model));
  const tiedTo = pools.flatMap(({ hardware }) => hardware ?? []);
  const away = nodes.filter((node) => !node.available && isExpected(node, demand) && canServe(node, demand));
  const awaited = away.filter(({ hardware }) =>
    tiedTo.length > 0 ? tiedTo.includes(hardware) : siblings.every((model) => servesOn(hardware, model)),
  );
  const hardware = [...new Set(awaited.map((node) => node.hardware))].join(', ');
  const why = tiedTo.length > 0 ? 'on which its tasks began' : 'that serves every model of the experiment';
  return `the hardware ${why} (${hardware}), which is away: ${namesOf(awaited)}. Other hardware takes over in ${patienceLeft(demand, awaited)}`;
}

function obstacle(demand: Demand, { nodes, demands }: Situation): string | null {
  const siblings = demands.filter(
    ({ experimentId, model }) => experimentId === demand.experimentId && model !== demand.model,
  );
  const offers = listOffers({ nodes, demands: [demand, ...siblings] }).filter(
    (offer) => offer.demand === demand,
  );
  const matching = nodes.filter((node) => matches(node, demand));
  const unmet = offers.find(
    ({ pool }) => matching.length > 0 && matching.every((node) => lacking(node, pool.needs).length > 0),
  );
  if (unmet)
    return `a node with ${unmet.pool.needs?.map((need) => ABILITY_WORDS[need]).join(' and ')}, which a task needs`;
  if (offers.length === 0 || offers.some(({ takers }) => takers.length > 0)) return null;

  if (matching.length === 0) return unmatched(demand, nodes);
  const isFit = (node: NodeView): boolean =>
    offers.some(({ pool }) => lacking(node, pool.needs).length === 0);
  const able = matching.filter((node) => canServe(node, demand) && isFit(node));
  if (able.length === 0) return `another node, since it is benched on ${namesOf(matching)}`;
  if (!able.some(({ available }) => available)) return `a node that is away: ${namesOf(able)}`;
  return heldBack(
    demand,
    offers.map(({ pool }) => pool),
    siblings,
    nodes,
  );
}

/** What a demand's pending blocks wait for. Null if some node can work on them, or there are none. */
export function waitingFor(demand: Demand, situation: Situation): string | null {
  const what = obstacle(demand, situation);
  return what === null ? null : `Model "${demand.model}" waits for ${what}.`;
}
