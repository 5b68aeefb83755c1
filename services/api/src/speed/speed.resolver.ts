import { Args, ID, Mutation, Parent, Query, ResolveField, Resolver } from '@nestjs/graphql';
import {
  type ExperimentView,
  listOpenSpeedRuns,
  listSpeeds,
  listSpeedsOfExperiment,
  readEngineUse,
  SPEED_SAMPLES_READ,
} from '#libs/store/ledger';
import { Allow } from '../access/guard.js';
import { Backends } from '../backends.js';
import { EngineUse } from '../schema/engine-use.js';
import { Experiment } from '../schema/experiment.js';
import { MeasureSpeedArgs, Speed, SpeedRun } from '../schema/speed.js';
import { SpeedService } from './speed.service.js';

const IdArg = (): ParameterDecorator => Args('id', { type: () => ID });

@Resolver(() => Experiment)
export class SpeedResolver {
  constructor(
    private readonly backends: Backends,
    private readonly service: SpeedService,
  ) {}

  @Mutation(() => SpeedRun, { description: "Queues a measurement of a spec's models on each node." })
  @Allow('admins')
  measureSpeed(@Args() given: MeasureSpeedArgs): Promise<SpeedRun> {
    return this.service.start(given);
  }

  @Mutation(() => SpeedRun, { description: 'What it has measured stays.' })
  @Allow('admins')
  cancelSpeedRun(@IdArg() id: string): Promise<SpeedRun> {
    return this.service.cancel(id);
  }

  @Query(() => SpeedRun, { nullable: true })
  @Allow('users')
  speedRun(@IdArg() id: string): Promise<SpeedRun | null> {
    return this.service.find(id);
  }

  @Query(() => [ID], { description: 'The speed runs that have not finished, oldest first.' })
  @Allow('users')
  openSpeedRuns(): Promise<string[]> {
    return listOpenSpeedRuns(this.backends.ledger);
  }

  @Query(() => [Speed], {
    description: `Newest first, from the last ${SPEED_SAMPLES_READ} samples that match. At each depth, the latest run counts.`,
  })
  @Allow('users')
  async speeds(
    @Args('node', { type: () => String, nullable: true }) node?: string | null,
    @Args('modelId', { type: () => String, nullable: true }) modelId?: string | null,
  ): Promise<Speed[]> {
    if (`${node}${modelId}`.includes('\0')) return [];
    return listSpeeds(this.backends.ledger, { node: node ?? undefined, modelId: modelId ?? undefined });
  }

  @ResolveField(() => [Speed], {
    name: 'speeds',
    description: 'Those measured with the node, weights, engine build and settings of some of its attempts.',
  })
  speedsOfExperiment(@Parent() experiment: ExperimentView): Promise<Speed[]> {
    return listSpeedsOfExperiment(this.backends.ledger, experiment);
  }

  @ResolveField(() => [EngineUse], { description: 'By node and model, from the attempts that have ended.' })
  engineUse(@Parent() { id }: ExperimentView): Promise<EngineUse[]> {
    return readEngineUse(this.backends.ledger, id);
  }
}
