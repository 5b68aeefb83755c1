import type { GraphQLResolveInfo } from 'graphql';
import { Args, Float, ID, Info, Int, Parent, ResolveField, Resolver } from '@nestjs/graphql';
import { type ExperimentView, findEarlierRuns, listHoldoutsOf } from '#libs/store/ledger';
import { type Cell as CellResult, passAtK, passPowK } from '#libs/analysis/stats';
import { listSweeps } from '#libs/core/spec';
import { Backends } from '../backends.js';
import { ExperimentsService } from '../experiments/experiments.service.js';
import { readInTurns } from '../in-turns.js';
import { Best, CompareArgs, Comparison, Decision, Tie, TiesArgs } from '../schema/comparison.js';
import { Experiment } from '../schema/experiment.js';
import { Holdout } from '../schema/holdout.js';
import { Cell, Matrix, MatrixArgs, Savings } from '../schema/matrix.js';
import { Sweep } from '../schema/sweep.js';
import { Verification, VerificationArgs } from '../schema/verification.js';
import { StatisticsService } from './statistics.service.js';

const nullable = true;
const KArg = (): ParameterDecorator => Args('k', { type: () => Int });

@Resolver(() => Experiment)
export class ResultsResolver {
  constructor(
    private readonly backends: Backends,
    private readonly experiments: ExperimentsService,
    private readonly statistics: StatisticsService,
  ) {}

  @ResolveField(() => Matrix, {
    description:
      '`rows` and `columns` are factors: model, agent, variant, task, tag, node, hardware, or a label.',
  })
  async matrix(
    @Parent() experiment: ExperimentView,
    @Args() query: MatrixArgs,
    @Info() info: GraphQLResolveInfo,
  ): Promise<Omit<Matrix, 'cells'> & { cells: Promise<Cell>[] }> {
    const matrix = await this.statistics.resolve('matrix', experiment, query, info);
    return { ...matrix, cells: readInTurns<Cell>(matrix.cells) };
  }

  @ResolveField(() => [Sweep], { description: 'What each `sweep` of the spec was expanded to.' })
  sweeps(@Parent() { spec }: ExperimentView): Sweep[] {
    return listSweeps(spec);
  }

  @ResolveField(() => Comparison, { description: 'Pairs the trials of two sets of arms.' })
  async compare(
    @Parent() experiment: ExperimentView,
    @Args() query: CompareArgs,
    @Info() info: GraphQLResolveInfo,
  ): Promise<Comparison> {
    if (query.baselineExperiment) await this.experiments.get(query.baselineExperiment, experiment.readOnly);
    return this.statistics.resolve('compare', experiment, query, info);
  }

  @ResolveField(() => [Decision])
  decisions(
    @Parent() experiment: ExperimentView,
    @Info() info: GraphQLResolveInfo,
    @Args('revision', { type: () => Int, nullable }) revision?: number | null,
  ): Promise<Decision[]> {
    return this.statistics.resolve('decisions', experiment, { revision }, info);
  }

  @ResolveField(() => Best, {
    nullable,
    description: 'Null unless the spec asks for it, and has two arms or more.',
  })
  best(
    @Parent() experiment: ExperimentView,
    @Info() info: GraphQLResolveInfo,
    @Args('revision', { type: () => Int, nullable }) revision?: number | null,
  ): Promise<Best | null> {
    return this.statistics.resolve('best', experiment, { revision }, info);
  }

  @ResolveField(() => Savings)
  savings(
    @Parent() experiment: ExperimentView,
    @Info() info: GraphQLResolveInfo,
    @Args('revision', { type: () => Int, nullable }) revision?: number | null,
  ): Promise<Savings> {
    return this.statistics.resolve('savings', experiment, { revision }, info);
  }

  @ResolveField(() => [Tie], { nullable, description: 'The closest first. Null with more than 60 arms.' })
  async ties(
    @Parent() experiment: ExperimentView,
    @Args() query: TiesArgs,
    @Info() info: GraphQLResolveInfo,
  ): Promise<Promise<Tie>[] | null> {
    const ties = await this.statistics.resolve('ties', experiment, query, info);
    return ties && readInTurns<Tie>(ties);
  }

  @ResolveField(() => Verification, {
    description: 'Reads the artifacts of a page of trials, and works out their numbers again.',
  })
  verification(
    @Parent() experiment: ExperimentView,
    @Args() query: VerificationArgs,
    @Info() info: GraphQLResolveInfo,
  ): Promise<Verification> {
    return this.statistics.resolve('verify', experiment, query, info);
  }

  @ResolveField(() => [ID], { description: 'The experiments with an identical spec that came before it.' })
  async earlier(@Parent() experiment: ExperimentView): Promise<string[]> {
    return (await findEarlierRuns(this.backends.ledger, experiment)).map(({ id }) => id);
  }

  @ResolveField(() => [Holdout], { description: 'The sealed sets that its tasks are from.' })
  holdouts(@Parent() experiment: ExperimentView): Promise<Holdout[]> {
    return listHoldoutsOf(this.backends.ledger, experiment.spec);
  }
}

@Resolver(() => Cell)
export class CellResolver {
  @ResolveField(() => Float, {
    nullable,
    description: 'That one of k trials succeeds. Null if a task has fewer scored.',
  })
  passAtK(@Parent() cell: CellResult, @KArg() k: number): number | null {
    return passAtK(cell.taskCounts, k);
  }

  @ResolveField(() => Float, { nullable, description: 'That all of k trials succeed.' })
  passPowK(@Parent() cell: CellResult, @KArg() k: number): number | null {
    return passPowK(cell.taskCounts, k);
  }
}
