import type { GraphQLResolveInfo } from 'graphql';
import { Args, Info, Int, Parent, ResolveField, Resolver } from '@nestjs/graphql';
import { findCauseOfResult } from '#libs/analysis/causes';
import type { TrialResult } from '#libs/core/protocol';
import { listExportFormats } from '#libs/reports/report';
import type { ExperimentView } from '#libs/store/ledger';
import type { CountedPage } from '../experiments/trial-pages.js';
import { Experiment, TrialPage } from '../schema/experiment.js';
import { Cause, Failures, FailuresArgs } from '../schema/failures.js';
import { Trial } from '../schema/trial.js';
import { StatisticsService } from './statistics.service.js';

@Resolver(() => Experiment)
export class FailuresResolver {
  constructor(private readonly statistics: StatisticsService) {}

  @ResolveField(() => Failures, {
    description: 'The trials that are not accepted, grouped by cause. Names are read as in `trials`.',
  })
  failures(
    @Parent() experiment: ExperimentView,
    @Args() query: FailuresArgs,
    @Info() info: GraphQLResolveInfo,
  ): Promise<Failures> {
    return this.statistics.resolve('failures', experiment, query, info);
  }

  @ResolveField(() => [String], { description: 'The formats in which this token can export it.' })
  exportFormats(@Parent() experiment: ExperimentView): string[] {
    return listExportFormats(experiment);
  }
}

@Resolver(() => Trial)
export class CauseResolver {
  @ResolveField(() => Cause, { nullable: true, description: 'Null if it is accepted, or has not ended.' })
  mainCause(@Parent() trial: TrialResult): Cause | null {
    return findCauseOfResult(trial);
  }
}

@Resolver(() => TrialPage)
export class TrialPageResolver {
  @ResolveField(() => Int, { description: 'The trials that pass the filters, on all pages.' })
  total(@Parent() page: CountedPage): Promise<number> {
    return page.count();
  }
}
