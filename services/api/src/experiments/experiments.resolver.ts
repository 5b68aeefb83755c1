import {
  Args,
  ID,
  Int,
  Mutation,
  Parent,
  Query,
  ResolveField,
  Resolver,
  Subscription,
} from '@nestjs/graphql';
import { GraphQLJSON } from 'graphql-scalars';
import type { ExperimentView } from '#libs/store/ledger';
import { Allow, IsReadOnly } from '../access/guard.js';
import { Arm, ArmFilter } from '../schema/comparison.js';
import {
  Experiment,
  ExperimentPage,
  ExperimentsArgs,
  ImportArgs,
  TrialPage,
  TrialsArgs,
} from '../schema/experiment.js';
import { Counts } from '../schema/matrix.js';
import { HubAccess } from '../schema/model.js';
import { PreflightCheck } from '../schema/preflight.js';
import { Trial } from '../schema/trial.js';
import { untilUnsubscribed } from '../subscription.js';
import { HUB_ARGUMENT } from '../weights/hub-access.js';
import { ExperimentsService } from './experiments.service.js';
import { followProgress } from './progress.js';
import { SAMPLED_FROM } from './given-spec.js';
import { SubmissionService } from './submission.service.js';

const IdArg = (): ParameterDecorator => Args('id', { type: () => ID });

@Resolver(() => Experiment)
export class ExperimentsResolver {
  constructor(
    private readonly service: ExperimentsService,
    private readonly submissions: SubmissionService,
  ) {}

  @Query(() => Experiment, { nullable: true })
  @Allow('users')
  experiment(@IsReadOnly() readOnly: boolean, @IdArg() id: string): Promise<ExperimentView | null> {
    return this.service.find(id, readOnly);
  }

  @Query(() => ExperimentPage, { description: 'Newest first.' })
  @Allow('users')
  experiments(
    @IsReadOnly() readOnly: boolean,
    @Args() { first, after, ...filter }: ExperimentsArgs,
  ): Promise<ExperimentPage> {
    return this.service.list(first, after ?? null, readOnly, filter);
  }

  @Query(() => Trial, { nullable: true })
  @Allow('users')
  trial(
    @IsReadOnly() readOnly: boolean,
    @IdArg() id: string,
    @Args('revision', { type: () => Int, nullable: true }) revision?: number | null,
  ): Promise<Trial | null> {
    return this.service.trial(id, revision, readOnly);
  }

  @Mutation(() => Experiment, { description: 'Repeating a requestId returns the same experiment.' })
  @Allow('admins')
  submitExperiment(
    @Args('spec', { type: () => GraphQLJSON }) spec: unknown,
    @Args('requestId', { type: () => String, nullable: true }) requestId?: string | null,
    @Args('sampledFrom', { type: () => Int, ...SAMPLED_FROM }) sampledFrom?: number | null,
    @Args('hub', { type: () => HubAccess, ...HUB_ARGUMENT }) hub?: HubAccess | null,
  ): Promise<Experiment> {
    return this.submissions.submit(spec, requestId ?? null, sampledFrom ?? null, hub);
  }

  @Mutation(() => Experiment, { description: 'Stores results made elsewhere, all or nothing.' })
  @Allow('admins')
  importResults(@Args() given: ImportArgs): Promise<Experiment> {
    return this.submissions.import(given);
  }

  @Mutation(() => Experiment, { description: 'Running attempts finish; no more start.' })
  @Allow('admins')
  pauseExperiment(@IdArg() id: string): Promise<Experiment> {
    return this.service.steer(id, 'PAUSED');
  }

  @Mutation(() => Experiment)
  @Allow('admins')
  resumeExperiment(@IdArg() id: string): Promise<Experiment> {
    return this.service.steer(id, 'RESUMED');
  }

  @Mutation(() => Experiment, {
    description: 'Running attempts stop. Those that had ended are still scored.',
  })
  @Allow('admins')
  cancelExperiment(@IdArg() id: string): Promise<Experiment> {
    return this.service.steer(id, 'CANCELLED');
  }

  @Mutation(() => [Arm], {
    description:
      'Cancels the selected arms that have trials left, and gives them. Their rules become INSUFFICIENT_DATA.',
  })
  @Allow('admins')
  cancelArms(
    @IdArg() id: string,
    @Args('arms', { type: () => ArmFilter }) filter: ArmFilter,
  ): Promise<Arm[]> {
    return this.service.cancelArms(id, filter);
  }

  @Query(() => Experiment, {
    nullable: true,
    description:
      '`experiment` for a client that asks again and again. It waits up to half a second for a look that all viewers share.',
  })
  @Allow('users')
  progress(@IsReadOnly() readOnly: boolean, @IdArg() id: string): Promise<ExperimentView | null> {
    return this.service.poll(id, readOnly);
  }

  @Subscription(() => Experiment, {
    description: 'At once, then at each change of state or counts. It ends when the experiment is finished.',
    resolve: (experiment: Experiment) => experiment,
  })
  @Allow('users')
  async experimentProgress(
    @IsReadOnly() readOnly: boolean,
    @IdArg() id: string,
    @Args('endless', {
      type: () => Boolean,
      defaultValue: false,
      description: 'Goes on after the end, for amendments and reviews.',
    })
    endless: boolean,
  ): Promise<AsyncIterableIterator<Experiment>> {
    const experiment = await this.service.get(id, readOnly);
    return untilUnsubscribed((signal) => followProgress(this.service, experiment, endless, signal));
  }

  @ResolveField(() => GraphQLJSON, { description: 'As frozen: defaults filled in, tasks by hash.' })
  spec(@Parent() { storedSpec }: ExperimentView): object {
    return storedSpec;
  }

  @ResolveField(() => String, {
    nullable: true,
    description: 'What preflight stopped, what it is waiting for, and which models are benched.',
  })
  stateReason(@Parent() experiment: ExperimentView): Promise<string | null> {
    return this.service.stateReason(experiment);
  }

  @ResolveField(() => Counts)
  counts(
    @Parent() experiment: ExperimentView,
    @Args('revision', { type: () => Int, nullable: true }) revision?: number | null,
  ): Promise<Counts> {
    return this.service.counts(experiment, revision);
  }

  @ResolveField(() => [PreflightCheck], {
    description: 'Every probe of an agent or engine, and each model or task that has a problem.',
  })
  preflight(@Parent() experiment: ExperimentView): Promise<PreflightCheck[]> {
    return this.service.preflight(experiment);
  }

  @ResolveField(() => TrialPage, {
    description:
      "In running order. `first` may be up to 1000. A name's letter case does not matter where only one fits, and a sweep's name stands for all its entries.",
  })
  trials(@Parent() experiment: ExperimentView, @Args() query: TrialsArgs): Promise<TrialPage> {
    return this.service.trials(experiment, query);
  }
}
