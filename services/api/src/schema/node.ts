import { Field, GraphQLISODateTime, Int, ObjectType } from '@nestjs/graphql';
import { GraphQLJSON } from 'graphql-scalars';

@ObjectType()
export class Node {
  @Field(() => String) name!: string;
  @Field(() => Boolean) online!: boolean;
  @Field(() => GraphQLISODateTime, { nullable: true }) lastSeenAt!: Date | null;
  @Field(() => [String], { description: 'Model ids.' }) warmModels!: string[];
  @Field(() => String) hardware!: string;
  @Field(() => GraphQLJSON) labels!: object;
  @Field(() => [String]) roles!: string[];
  @Field(() => Int) slots!: number;
  @Field(() => [String]) engines!: string[];
  @Field(() => String, { nullable: true, description: 'Why it cannot get on with its work.' }) problem!:
    string | null;
}
