import { Parent, ResolveField, Resolver } from '@nestjs/graphql';
import { buildFactor, highestFirst } from '#libs/analysis/stats';
import { BUILT_IN_FACTORS, listLabels } from '#libs/core/spec';
import type { ExperimentView } from '#libs/store/ledger';
import { Experiment } from '../schema/experiment.js';
import { Factor } from '../schema/factor.js';

@Resolver(() => Experiment)
export class FactorsResolver {
  @ResolveField(() => [Factor], { description: 'The built-in ones, and then its labels.' })
  factors(@Parent() { spec }: ExperimentView): Factor[] {
    const tags = [...new Set(spec.tasks.flatMap((task) => task.tags))].sort();
    return [...BUILT_IN_FACTORS, ...listLabels(spec).keys()].map((name) => ({
      name,
      levels: name === 'tag' ? tags : [...new Set(buildFactor(spec, name).declared)],
    }));
  }

  @ResolveField(() => [String], { description: 'The names of its tiers, the highest first.' })
  tiers(@Parent() { spec }: ExperimentView): string[] {
    return highestFirst(spec.tiers).map(({ name }) => name);
  }
}
