import { ArgsType, Field, Float, Int, ObjectType } from '@nestjs/graphql';
import { PageInfo } from './experiment.js';
import { Counts } from './matrix.js';

@ObjectType()
export class Verification {
  @Field(() => Int) artifacts!: number;
  @Field(() => Float) bytes!: number;
  @Field(() => Counts, { description: 'Of this page, with each status worked out again.' }) counts!: Counts;
  @Field(() => [String]) problems!: string[];
  @Field(() => PageInfo) pageInfo!: PageInfo;
}

@ArgsType()
export class VerificationArgs {
  @Field(() => Int, { nullable: true, defaultValue: 20 }) first!: number | null;
  @Field(() => String, { nullable: true }) after?: string | null;
  @Field(() => Int, { nullable: true }) revision?: number | null;
}
