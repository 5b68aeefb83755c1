import { Field, Float, GraphQLISODateTime, Int, ObjectType } from '@nestjs/graphql';
import { GraphQLJSON } from 'graphql-scalars';
import { Device, Offload } from './offload.js';
import { Telemetry } from './telemetry.js';

const nullable = true;

@ObjectType()
export class ModelLoad {
  @Field(() => [String]) modelIds!: string[];
  @Field(() => Int, { description: 'Until the first answer, without fetching weights.' }) loadMs!: number;
  @Field(() => Offload, { nullable }) offload!: Offload | null;
  @Field(() => GraphQLISODateTime) createdAt!: Date;
}

@ObjectType()
export class Node {
  @Field(() => String) name!: string;
  @Field(() => Boolean) online!: boolean;
  @Field(() => Boolean, { description: 'Online, not drained and not paused.' }) available!: boolean;
  @Field(() => Boolean) drained!: boolean;
  @Field(() => Boolean) revoked!: boolean;
  @Field(() => Boolean, { description: 'Whether it has a join file.' }) joined!: boolean;
  @Field(() => GraphQLISODateTime, { nullable }) lastSeenAt!: Date | null;
  @Field(() => String) hardware!: string;
  @Field(() => GraphQLJSON) labels!: object;
  @Field(() => [String]) roles!: string[];
  @Field(() => Int) slots!: number;
  @Field(() => Int, { description: 'How many attempts take turns at each slot.' }) overlap!: number;
  @Field(() => Int, { description: 'Less than `overlap` while attempts have disturbed each other.' })
  overlapNow!: number;
  @Field(() => [String]) engines!: string[];
  @Field(() => [String], {
    nullable,
    description: 'Those of the kind `openai`, for which nothing is pulled.',
  })
  hostedEngines?: string[];
  @Field(() => [Device]) devices!: Device[];
  @Field(() => Int, { description: 'Attempts whose agent is running.' }) running!: number;
  @Field(() => String, { nullable, description: 'A long step, such as a load.' }) activity!: string | null;
  @Field(() => String, { nullable, description: 'Why it starts no attempt for now.' }) paused!: string | null;

  @Field(() => String, { nullable, description: 'Why it cannot get on with its work.' })
  problem!: string | null;

  @Field(() => String, { nullable, description: 'Why the farm turns it away, as after an upgrade.' })
  refusal!: string | null;

  @Field(() => Float, { nullable, description: "How far its clock is ahead of the farm's." })
  clockOffsetMs!: number | null;

  @Field(() => Telemetry, { nullable, description: 'As last reported.' }) telemetry!: Telemetry | null;
}
