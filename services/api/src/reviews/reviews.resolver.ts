import { UseGuards } from '@nestjs/common';
import { Args, Int, Mutation, Parent, ResolveField, Resolver } from '@nestjs/graphql';
import type { ExperimentRecord } from '#libs/ledger';
import { AdminGuard } from '../access/admin.guard.js';
import { Experiment } from '../schema/experiment.js';
import { ReviewArgs, ReviewRun, ReviewSummary } from '../schema/review.js';
import { ReviewsService } from './reviews.service.js';

@Resolver(() => Experiment)
export class ReviewsResolver {
  constructor(private readonly service: ReviewsService) {}

  @Mutation(() => ReviewRun, { description: 'Reviews the graded attempts, and then adds a revision.' })
  @UseGuards(AdminGuard)
  reviewExperiment(@Args() given: ReviewArgs): Promise<ReviewRun> {
    return this.service.start(given);
  }

  @ResolveField(() => ReviewSummary, {
    nullable: true,
    description: 'For each arm, see `review` in the cells of a matrix.',
  })
  review(
    @Parent() experiment: ExperimentRecord,
    @Args('revision', { type: () => Int, nullable: true }) revision?: number | null,
  ): Promise<ReviewSummary | null> {
    return this.service.summary(experiment, revision);
  }
}
