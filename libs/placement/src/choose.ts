import { canServe, type Demand, likeHardware, type NodeView } from './eligibility.js';

export interface Choice {
  demand: Demand;
  /** Leave alone the blocks whose task and repetition began on one of these. */
  otherHardware: string[];
}

/**
 * The demands that a node should take its next block from, best first: the highest priority, then the
 * model that is warm here, then one that is warm nowhere, then the order given.
 */
export function rankDemands(node: NodeView, nodes: NodeView[], demands: Demand[]): Choice[] {
  const choices = demands.flatMap((demand): Choice[] => {
    const siblings = demands.filter(({ experimentId }) => experimentId === demand.experimentId);
    const like = likeHardware(siblings, nodes);
    const allowed = canServe(node, demand) && (like.length === 0 || like.includes(node.hardware));
    return allowed ? [{ demand, otherHardware: like.filter((hardware) => hardware !== node.hardware) }] : [];
  });
  const loadCost = ({ warmKey }: Demand): number => {
    if (warmKey === node.warmKey) return 0;
    return nodes.some((other) => other.online && other.warmKey === warmKey) ? 2 : 1;
  };
  return choices.sort(
    (a, b) => b.demand.spec.priority - a.demand.spec.priority || loadCost(a.demand) - loadCost(b.demand),
  );
}
