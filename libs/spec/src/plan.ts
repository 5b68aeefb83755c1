import { unsafeUniformIntDistribution, xoroshiro128plus } from 'pure-rand';
import { type FrozenSpec, hashOf } from './freeze.js';

export const MAX_PLANNED_TRIALS = 200_000;

export interface PlannedTrial {
  model: string;
  agent: string;
  variant: string;
  task: string;
  repetition: number;
}

function shuffled<Item>(items: Item[], seed: object): Item[] {
  const generator = xoroshiro128plus(parseInt(hashOf(seed).slice(0, 7), 16));
  const left = [...items];
  return items.flatMap(() => left.splice(unsafeUniformIntDistribution(0, left.length - 1, generator), 1));
}

/**
 * Every trial in running order. A model goes through all tasks before it repeats one, so that an
 * experiment stopped early still covers them. Inside a block the order is random, from the seed.
 */
export function planTrials(spec: FrozenSpec): PlannedTrial[] {
  const arms = Object.keys(spec.agents).flatMap((agent) =>
    Object.keys(spec.variants).map((variant) => ({ agent, variant })),
  );
  const trials: PlannedTrial[] = [];
  for (const model of Object.keys(spec.models)) {
    for (let repetition = 1; repetition <= spec.repetitions; repetition++) {
      for (const { name: task } of spec.tasks) {
        const block = { model, task, repetition };
        for (const arm of shuffled(arms, { seed: spec.seed, ...block })) trials.push({ ...block, ...arm });
      }
    }
  }
  return trials;
}
