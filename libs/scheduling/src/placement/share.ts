import { group, rollup } from 'd3-array';
import { meanOf, sumOf } from '#libs/core/collections';
import { canServe } from './eligibility.js';
import { blocksPerMs, type Forecast, LOAD_RELUCTANCE, stepsBefore } from './forecast.js';
import type { Offer } from './offers.js';
import type { ModelWork, NodeView } from './farm-snapshot.js';

/** The margin of a kind that can put a choice off, in standard deviations of its tied work for each timed block. Tuned by simulation. */
const CAUTION = 3;

/** A kind of hardware that took on n more tasks and repetitions would finish at `baseMs + n * stepMs`. */
interface Outlook {
  baseMs: number;
  stepMs: number;
  /** The part of `baseMs` that is tied to it, and not yet claimed. */
  tiedMs: number;
  /** How many of the experiment's blocks it has timed. */
  timedBlocks: number;
}

/** For each node, the time that it owes to other experiments of at least this priority. */
function backlogsMs(
  { experimentId, spec }: ModelWork,
  offers: Offer[],
  forecast: Forecast,
): Map<NodeView, number> {
  const backlogs = new Map<NodeView, number>();
  for (const { modelWork, pool, takers } of offers) {
    if (modelWork.experimentId === experimentId || modelWork.spec.priority < spec.priority) continue;
    const ms = pool.blocks / blocksPerMs(takers, modelWork, forecast);
    for (const taker of takers) backlogs.set(taker, (backlogs.get(taker) ?? 0) + ms);
  }
  return backlogs;
}

/**
 * Whether the node's hardware already has its share of a `like` experiment: the other kinds would finish
 * all of the offer, through every model, before this kind finished one more task and repetition.
 *
 * A task cannot be given back, and its length shows only when it runs. So a kind with other work to do takes only what is
 * surely its share, and comes back for the last tasks when more is known. The idle kind that would finish first is
 * never refused.
 */
export function hasFairShare(node: NodeView, offer: Offer, offers: Offer[], forecast: Forecast): boolean {
  const kinds = group(offer.takers, ({ hardware }) => hardware);
  if (kinds.size === 1) return false;
  const { experimentId, trialsPerBlock } = offer.modelWork;
  const { isFull } = forecast.experience([node], offer.modelWork);
  const siblings = offers.filter(({ modelWork }) => modelWork.experimentId === experimentId);
  const models = [...group(siblings, ({ modelWork }) => modelWork).keys()].map((modelWork) => ({
    modelWork,
    blocks: rollup(
      modelWork.pools,
      (pools) => sumOf(pools, ({ blocks }) => blocks),
      ({ hardware }) => hardware,
    ),
  }));
  const backlogs = backlogsMs(offer.modelWork, offers, forecast);

  const outlookOf = (hardware: string): Outlook => {
    const nodes = kinds.get(hardware) ?? [];
    let baseMs = meanOf(nodes, (member) => forecast.busyMs(member) + (backlogs.get(member) ?? 0));
    let stepMs = 0;
    let tiedMs = 0;
    const { trials, stretch } = forecast.experience(nodes, offer.modelWork);
    for (const { modelWork, blocks } of models) {
      const able = nodes.filter((member) => canServe(member, modelWork));
      // Where another node of this kind runs the model, these stand in for it.
      const crew = able.length > 0 ? able : nodes;
      const blockMs = 1 / blocksPerMs(crew, modelWork, forecast);
      const tied = blocks.get(hardware) ?? 0;
      const comesAlong = (blocks.get(offer.pool.hardware) ?? 0) > 0;
      const isWarm = crew.some((member) => forecast.serves(member, modelWork));
      const loadMs = isWarm ? 0 : meanOf(crew, (member) => forecast.loadMs(member, modelWork)) / crew.length;
      tiedMs += tied * blockMs * stretch;
      if (tied > 0) baseMs += loadMs;
      else if (comesAlong) baseMs += LOAD_RELUCTANCE * loadMs;
      if (comesAlong) stepMs += blockMs;
    }
    // Ended trials tell of the tasks that it has, and a new task is another. A first trial that drags on may tell of the hardware.
    return {
      baseMs: baseMs + tiedMs,
      stepMs: trials > 0 ? stepMs : stepMs * stretch,
      tiedMs,
      timedBlocks: trials / trialsPerBlock,
    };
  };

  const own = outlookOf(node.hardware);
  if (isFull && own.timedBlocks === 0) return true;
  const others = [...kinds.keys()].filter((hardware) => hardware !== node.hardware).map(outlookOf);
  const spread = forecast.spread(experimentId);
  const doubtMs = (CAUTION * spread * own.tiedMs) / Math.max(own.timedBlocks, 1);
  // Coming back costs a load. Waiting for the running trial costs next to nothing.
  const marginMs =
    Math.max(0, doubtMs - forecast.loadMs(node, offer.modelWork)) + (isFull ? spread * own.stepMs : 0);
  const deadlineMs = own.baseMs + own.stepMs + marginMs;
  return sumOf(others, ({ baseMs, stepMs }) => stepsBefore(deadlineMs, baseMs, stepMs)) >= offer.pool.blocks;
}
