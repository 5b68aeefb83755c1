import { bisectRight, cumsum, group } from 'd3-array';
import { sumOf } from '#libs/core/collections';
import type { Scenario, SimulatedNode } from './scenario.js';
import type { Block, Row } from './workload.js';

const BISECTIONS = 50;

/** Nodes that share work. In t ms they get through `speed * t - loadsMs` of it, as measured at speed 1. */
interface Crew {
  speed: number;
  loadsMs: number;
}

function workMsOf(blocks: Block[]): number {
  return sumOf(blocks, ({ trialsMs }) => sumOf(trialsMs, (ms) => ms));
}

/** Each model is loaded once, on the node where that holds up the fewest slots. */
function buildCrew(nodes: SimulatedNode[], { models }: Scenario): Crew {
  return {
    speed: sumOf(nodes, ({ speed, slots = 1 }) => slots * speed),
    loadsMs: sumOf(models, ({ loadMs }) => loadMs) * Math.min(...nodes.map(({ slots = 1 }) => slots)),
  };
}

function buildKinds(scenario: Scenario): Crew[] {
  const kinds = group(scenario.nodes, ({ hardware, name }) => hardware ?? name);
  return [...kinds.values()].map((nodes) => buildCrew(nodes, scenario));
}

/** A crew helps if it gets through its loads before the end, so the best set is a prefix of that order. */
function shareOutMs(crews: Crew[], workMs: number): number {
  if (workMs === 0) return 0;
  const order = crews.toSorted((a, b) => a.loadsMs / a.speed - b.loadsMs / b.speed);
  const speeds = cumsum(order, ({ speed }) => speed);
  return Math.min(
    ...cumsum(order, ({ loadsMs }) => loadsMs).map((ms, index) => (workMs + ms) / (speeds[index] ?? 0)),
  );
}

/**
 * The work and the fewest loads, over the total speed, as if a task could be divided at will. Under `any` each model is
 * loaded once. Under `like` it is loaded once on each kind of hardware that takes part, and the best set of kinds counts.
 */
export function dividedBoundMs(scenario: Scenario, rows: Row[]): number {
  const { nodes, placement } = scenario;
  const blocks = rows.flatMap((row) => row.blocks);
  if (placement !== 'each')
    return shareOutMs(
      placement === 'like' ? buildKinds(scenario) : [buildCrew(nodes, scenario)],
      workMsOf(blocks),
    );
  const owned = group(blocks, ({ node }) => node);
  return Math.max(
    ...nodes.map((node) => shareOutMs([buildCrew([node], scenario)], workMsOf(owned.get(node.name) ?? []))),
  );
}

/** Two things that must hold for each set of the longest tasks, if whole tasks are to fit into this room on each kind. */
function mayFit(roomsMs: number[], ascendingMs: number[]): boolean {
  const sums = [0, ...cumsum(ascendingMs)];
  return ascendingMs.every((shortestMs, first) => {
    const beforeMs = sums[first] ?? 0;
    const roomy = roomsMs.filter((ms) => ms >= shortestMs);
    const hasTime = sumOf(roomy, (ms) => ms) >= (sums.at(-1) ?? 0) - beforeMs;
    const mostTasks = sumOf(roomy, (ms) => bisectRight(sums, beforeMs + ms) - 1 - first);
    return hasTime && mostTasks >= ascendingMs.length - first;
  });
}

/** As `dividedBoundMs`, but under `like` each task and repetition stays whole on one kind of hardware. */
export function lowerBoundMs(scenario: Scenario, rows: Row[]): number {
  let lowMs = dividedBoundMs(scenario, rows);
  if (scenario.placement !== 'like') return lowMs;
  const kinds = buildKinds(scenario);
  const ascendingMs = rows.map(({ blocks }) => workMsOf(blocks)).sort((a, b) => a - b);
  let highMs = Math.min(
    ...kinds.map((kind) =>
      shareOutMs(
        [kind],
        sumOf(ascendingMs, (ms) => ms),
      ),
    ),
  );
  for (let step = 0; step < BISECTIONS; step++) {
    const middleMs = (lowMs + highMs) / 2;
    if (
      mayFit(
        kinds.map(({ speed, loadsMs }) => speed * middleMs - loadsMs),
        ascendingMs,
      )
    )
      highMs = middleMs;
    else lowMs = middleMs;
  }
  return lowMs;
}
