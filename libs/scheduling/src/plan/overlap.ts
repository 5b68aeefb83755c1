import {
  adviseOverlap,
  estimateOverlapGain,
  type NodeView,
  type OverlapAdvice,
  findEngineShare,
} from '#libs/scheduling/placement';
import type { FrozenSpec } from '#libs/core/spec';
import type { Fits } from './fit.js';
import type { NodeGroup } from './forecast.js';
import type { Times } from './times.js';

export interface PlannedOverlap {
  /** The nodes that have the memory for a larger `overlap`, with each model that they would serve. */
  nodes: OverlapAdvice[];
  /** If they all took the advice. Null unless the time and the share of tools in it are measured. */
  savedMs: number | null;
}

export function listOverlapAdvice(crews: NodeGroup[], fits: Fits | undefined, times: Times): OverlapAdvice[] {
  const adviseOn = (node: NodeView): OverlapAdvice | null => {
    const { name } = node;
    const models = crews.filter(({ nodes }) => nodes.includes(node)).map(({ modelWork }) => modelWork.model);
    const largest = Math.min(
      ...models.map((model) => fits?.get(model)?.get(name)?.memory?.largestOverlap ?? 1),
    );
    const shares = models.map((model) => ({
      trials: 1,
      meanMs: times.trialMs(model, name),
      engineShare: times.engineShare(model, name),
    }));
    return adviseOverlap(node, largest, findEngineShare(shares));
  };
  return [...new Set(crews.flatMap(({ nodes }) => nodes))].flatMap((node) => adviseOn(node) ?? []);
}

/** For how long each trial occupies a slot, where attempts take turns at it. `advised` replaces the nodes' own `overlap`. */
export function timeWithOverlap(
  spec: FrozenSpec,
  crews: NodeGroup[],
  times: Times,
  advised: OverlapAdvice[] = [],
): (model: string, node: string) => number {
  const overlaps = new Map([
    ...crews.flatMap(({ nodes }) => nodes.map(({ name, overlap = 1 }) => [name, overlap] as const)),
    ...advised.map(({ node, overlap }) => [node, overlap] as const),
  ]);
  // Only trials of one model take turns, so a node needs several of them.
  const trialsOnNode = new Map(
    crews.map(({ modelWork, share, nodes }) => [
      modelWork.model,
      Math.ceil(
        (spec.tasks.length * spec.repetitions * modelWork.trialsPerBlock * share) /
          (spec.placement === 'each' ? 1 : nodes.length),
      ),
    ]),
  );
  return (model, node) => {
    const overlap = Math.min(overlaps.get(node) ?? 1, trialsOnNode.get(model) ?? 1);
    return (
      times.trialMs(model, node) /
      (overlap > 1 ? estimateOverlapGain(overlap, times.engineShare(model, node)) : 1)
    );
  };
}
