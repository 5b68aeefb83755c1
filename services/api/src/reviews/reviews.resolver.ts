import type { GraphQLResolveInfo } from 'graphql';
import { Args, Info, Int, Mutation, Parent, ResolveField, Resolver } from '@nestjs/graphql';
import type { ExperimentView } from '#libs/store/ledger';
import { Allow } from '../access/guard.js';
import { Experiment } from '../schema/experiment.js';
import { ReviewArgs, ReviewRun, ReviewSummary } from '../schema/review.js';
import { StatisticsService } from '../results/statistics.service.js';
import { ReviewsService } from './reviews.service.js';

@Resolver(() => Experiment)
export class ReviewsResolver {
  constructor(
    private readonly service: ReviewsService,
    private readonly statistics: StatisticsService,
  ) {}

  @Mutation(() => ReviewRun, { description: 'Reviews the graded attempts, and then adds a revision.' })
  @Allow('admins')
  reviewExperiment(@Args() given: ReviewArgs): Promise<ReviewRun> {
    return this.service.start(given);
  }

  @ResolveField(() => ReviewSummary, {
    nullable: true,
    description: 'For each arm, see `review` in the cells of a matrix.',
  })
  review(
    @Parent() experiment: ExperimentView,
    @Info() info: GraphQLResolveInfo,
    @Args('revision', { type: () => Int, nullable: true }) revision?: number | null,
  ): Promise<ReviewSummary | null> {
    return this.statistics.resolve('review', experiment, { revision }, info);
  }
}
