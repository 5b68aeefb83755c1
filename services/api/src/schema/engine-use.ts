import { Field, Float, Int, ObjectType } from '@nestjs/graphql';
import type * as protocol from '#libs/core/protocol';

@ObjectType({ description: "How much one node's engine worked for one model of an experiment." })
export class EngineUse implements protocol.EngineUse {
  @Field(() => String) node!: string;
  @Field(() => String) model!: string;
  @Field(() => Int, { description: 'Those that ran, scored or not. Reused trials do not count.' })
  attempts!: number;
  @Field(() => Int, { description: 'The most attempts that took turns.' }) overlap!: number;
  @Field(() => Float, { description: 'The time in which the engine had a request of theirs.' })
  engineMs!: number;
  @Field(() => Float, {
    description: 'The time in which a slot held at least one of them, summed over the slots.',
  })
  spanMs!: number;
  @Field(() => Float, { description: 'Their waits for a turn, summed.' }) queuedMs!: number;
  @Field(() => Float, { nullable: true, description: '`engineMs` over `spanMs`, from 0 to 1.' }) share!:
    number | null;
}
