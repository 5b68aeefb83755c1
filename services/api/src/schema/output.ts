import { Field, ID, ObjectType } from '@nestjs/graphql';

@ObjectType()
export class TrialOutput {
  @Field(() => ID) attemptId!: string;
  @Field(() => String) node!: string;
  @Field(() => String, { description: 'stdout or stderr.' }) stream!: string;
  @Field(() => String) text!: string;
  @Field(() => String, { description: 'Give it as `after` to go on from here.' }) cursor!: string;
}
