import { canServe, type Demand, type NodeView } from './eligibility.js';

/** What a demand waits for, or null if a node can work on it now. */
export function waitingFor(demand: Demand, nodes: NodeView[]): string | null {
  const able = nodes.filter((node) => canServe(node, demand));
  if (able.some((node) => node.online)) return null;
  const subject = `Model "${demand.model}" waits for`;
  if (able.length > 0)
    return `${subject} a node that is offline: ${able.map(({ name }) => name).join(', ')}.`;

  const { names, labels } = demand.spec.nodes;
  const wanted = [
    `an engine named "${demand.engine}"`,
    ...(names ? [`the name ${names.join(' or ')}`] : []),
    ...Object.entries(labels).map(([label, value]) => `the label ${label}: ${value}`),
  ];
  const known = [...new Set(nodes.flatMap(({ engines }) => engines))];
  return `${subject} a node with ${wanted.join(' and ')}. The farm's engines: ${known.join(', ') || 'none'}.`;
}
