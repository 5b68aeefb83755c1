import { Field, Float, GraphQLISODateTime, ID, ObjectType } from '@nestjs/graphql';
import type { ExperimentState } from '#libs/core/protocol';
import { IDLE_REASONS, type IdleReason } from '../nodes/idleness.js';
import { enumType, ExperimentStateEnum } from './enums.js';
import { Counts } from './matrix.js';
import { Node } from './node.js';

const nullable = true;
const NodeStateEnum = enumType(
  'NodeState',
  ['busy', ...IDLE_REASONS].map((state) => state.toUpperCase()),
);

@ObjectType()
class RunningTrial {
  @Field(() => ID) trialId!: string;
  @Field(() => ID) experimentId!: string;
  @Field(() => GraphQLISODateTime) startedAt!: Date;
  @Field(() => Float, { description: "By the farm's clock." }) elapsedMs!: number;
}

@ObjectType()
export class NodeActivity {
  @Field(() => String) name!: string;
  @Field(() => NodeStateEnum) state!: Uppercase<'busy' | IdleReason>;
  @Field(() => String, { nullable, description: 'In words: its load or download, or why it waits.' })
  reason!: string | null;
  @Field(() => [String], { description: 'The ids of the models that are warm.' }) models!: string[];
  @Field(() => [RunningTrial]) trials!: RunningTrial[];
  @Field(() => Float, {
    nullable,
    description: "Of its model's last few replies, from request to end. Null before the first.",
  })
  tokensPerSecond!: number | null;
  @Field(() => Float, {
    nullable,
    description:
      'The part of the last minute in which its engine had a request of an attempt, from 0 to 1. Null while it is offline, and for its first seconds.',
  })
  engineShare!: number | null;
}

@ObjectType()
class QueuedExperiment {
  @Field(() => ID) experimentId!: string;
  @Field(() => String) name!: string;
  @Field(() => ExperimentStateEnum) state!: ExperimentState;
  @Field(() => Counts) counts!: Counts;
  @Field(() => Float, {
    nullable,
    description:
      'An estimate, if it had its nodes to itself. Null unless it is running and its pace is known.',
  })
  msLeft!: number | null;
}

@ObjectType()
export class FarmActivity {
  @Field(() => [NodeActivity], { description: 'Those that run agents.' }) nodes!: NodeActivity[];
  @Field(() => [QueuedExperiment], { description: 'The unfinished experiments, oldest first.' })
  queue!: QueuedExperiment[];
  @Field(() => [Node], { description: 'The same as the query `nodes`.' }) machines!: Node[];
}
