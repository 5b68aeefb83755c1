import type { Ability } from '#libs/spec';
import type { Demand, NodeView, Serving } from './situation.js';

export function servingOn({ serving, perNode }: Demand, nodeName: string): Serving {
  return (Object.hasOwn(perNode, nodeName) ? perNode[nodeName] : undefined) ?? serving;
}

/** Whether an experiment's `nodes` lets its agents run on the node. */
export function isSelected(node: NodeView, { names, labels }: Demand['spec']['nodes']): boolean {
  return (
    node.roles.includes('run') &&
    (names?.includes(node.name) ?? true) &&
    Object.keys(labels).every((label) => node.labels[label] === labels[label])
  );
}

/** Whether the node has what the demand asks for, benched or not. */
export function matches(node: NodeView, demand: Demand): boolean {
  return isSelected(node, demand.spec.nodes) && node.engines.includes(servingOn(demand, node.name).engine);
}

export function lacking({ abilities = [] }: NodeView, needs: readonly Ability[] = []): Ability[] {
  return needs.filter((need) => !abilities.includes(need));
}

export function canServe(node: NodeView, demand: Demand): boolean {
  return matches(node, demand) && !demand.benchedOn.includes(node.name);
}

/** Whether nodes match the demand, and it is benched on them all. With none, it waits for one to join. */
export function isBenchedEverywhere(demand: Demand, nodes: NodeView[]): boolean {
  return nodes.some((node) => matches(node, demand)) && !nodes.some((node) => canServe(node, demand));
}

/** Whether the demand still counts on the node: it is here, or has been away for less than patience. */
export function isExpected(node: NodeView, demand: Demand): boolean {
  return node.available || node.awayMs < demand.spec.patienceMs;
}

/** False only where the weights are known to be larger than the node's memory. */
export function fits(node: NodeView, demand: Demand): boolean {
  return (servingOn(demand, node.name).weightsBytes ?? 0) <= (node.memoryBytes ?? Infinity);
}
