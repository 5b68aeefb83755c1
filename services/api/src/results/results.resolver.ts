import { Args, Float, ID, Int, Parent, ResolveField, Resolver } from '@nestjs/graphql';
import type { ExperimentRecord } from '#libs/ledger';
import { tallyOf } from '#libs/review';
import type { Cell as CellResult } from '#libs/stats';
import { CompareArgs, Comparison, Decision, Tie } from '../schema/comparison.js';
import { Experiment } from '../schema/experiment.js';
import { Holdout } from '../schema/holdout.js';
import { Cell, Matrix, MatrixArgs, MeasureArgs } from '../schema/matrix.js';
import { ReviewTally } from '../schema/review.js';
import { Verification, VerificationArgs } from '../schema/verification.js';
import { ResultsService } from './results.service.js';
import { VerificationService } from './verification.service.js';

const nullable = true;
const KArg = (): ParameterDecorator => Args('k', { type: () => Int });

@Resolver(() => Experiment)
export class ResultsResolver {
  constructor(
    private readonly service: ResultsService,
    private readonly verifier: VerificationService,
  ) {}

  @ResolveField(() => Matrix, {
    description:
      '`rows` and `columns` are factors: model, agent, variant, task, tag, node, hardware, or a label.',
  })
  matrix(@Parent() experiment: ExperimentRecord, @Args() query: MatrixArgs): Promise<Matrix> {
    return this.service.matrix(experiment, query);
  }

  @ResolveField(() => Comparison, { description: 'Pairs the trials of two sets of arms.' })
  compare(@Parent() experiment: ExperimentRecord, @Args() query: CompareArgs): Promise<Comparison> {
    return this.service.compare(experiment, query);
  }

  @ResolveField(() => [Decision])
  decisions(
    @Parent() experiment: ExperimentRecord,
    @Args('revision', { type: () => Int, nullable }) revision?: number | null,
  ): Promise<Decision[]> {
    return this.service.decisions(experiment, revision);
  }

  @ResolveField(() => [Tie], { nullable, description: 'The closest first. Null with more than 60 arms.' })
  ties(@Parent() experiment: ExperimentRecord, @Args() query: MeasureArgs): Promise<Tie[] | null> {
    return this.service.ties(experiment, query);
  }

  @ResolveField(() => Verification, {
    description: 'Reads the artifacts of a page of trials, and works out their numbers again.',
  })
  verification(
    @Parent() experiment: ExperimentRecord,
    @Args() query: VerificationArgs,
  ): Promise<Verification> {
    return this.verifier.verify(experiment, query);
  }

  @ResolveField(() => [ID], { description: 'The experiments with an identical spec that came before it.' })
  async earlier(@Parent() experiment: ExperimentRecord): Promise<string[]> {
    return (await this.service.earlier(experiment)).map(({ id }) => id);
  }

  @ResolveField(() => [Holdout], { description: 'The sealed sets that its tasks are from.' })
  holdouts(@Parent() experiment: ExperimentRecord): Promise<Holdout[]> {
    return this.service.holdouts(experiment);
  }
}

@Resolver(() => Cell)
export class CellResolver {
  @ResolveField(() => ReviewTally, { nullable })
  review(@Parent() cell: CellResult): ReviewTally | null {
    return tallyOf(cell.trials);
  }

  @ResolveField(() => Float, {
    nullable,
    description: 'That one of k trials succeeds. Null if a task has fewer scored.',
  })
  passAtK(@Parent() cell: CellResult, @KArg() k: number): number | null {
    return cell.passAtK(k);
  }

  @ResolveField(() => Float, { nullable, description: 'That all of k trials succeed.' })
  passPowK(@Parent() cell: CellResult, @KArg() k: number): number | null {
    return cell.passPowK(k);
  }
}
