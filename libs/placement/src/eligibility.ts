import type { ExperimentSpec, NodeRole } from '#libs/spec';

export interface NodeView {
  name: string;
  online: boolean;
  hardware: string;
  labels: Record<string, string>;
  roles: NodeRole[];
  engines: string[];
  warmKey: string | null;
}

/** One model of one experiment, and what it asks of a node. */
export interface Demand {
  experimentId: string;
  model: string;
  engine: string;
  warmKey: string;
  /** The nodes on which this model keeps failing. */
  benchedOn: string[];
  spec: Pick<ExperimentSpec, 'nodes' | 'placement' | 'priority'>;
}

/** Whether the node has what the demand asks for, benched or not. */
export function matches(node: NodeView, { engine, spec: { nodes } }: Demand): boolean {
  return (
    node.roles.includes('run') &&
    node.engines.includes(engine) &&
    (nodes.names?.includes(node.name) ?? true) &&
    Object.entries(nodes.labels).every(([label, value]) => node.labels[label] === value)
  );
}

export function canServe(node: NodeView, demand: Demand): boolean {
  return matches(node, demand) && !demand.benchedOn.includes(node.name);
}

/** Whether nodes match the demand, and it is benched on them all. With none, it waits for one to join. */
export function isBenchedEverywhere(demand: Demand, nodes: NodeView[]): boolean {
  return nodes.some((node) => matches(node, demand)) && !nodes.some((node) => canServe(node, demand));
}

/**
 * Under `placement: like`, the hardware values whose online nodes serve all of one experiment's models.
 * Empty where `like` yields because there is none, and under `any`.
 */
export function likeHardware(demands: Demand[], nodes: NodeView[]): string[] {
  if (demands[0]?.spec.placement !== 'like') return [];
  const online = nodes.filter((node) => node.online);
  return [...new Set(online.map(({ hardware }) => hardware))].filter((hardware) =>
    demands.every((demand) => online.some((node) => node.hardware === hardware && canServe(node, demand))),
  );
}
