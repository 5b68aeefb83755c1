import { Field, GraphQLISODateTime, ID, Int, ObjectType } from '@nestjs/graphql';

@ObjectType()
export class Demotion {
  @Field(() => String) reason!: string;
  @Field(() => GraphQLISODateTime) createdAt!: Date;
}

@ObjectType({ description: 'A sealed set of tasks.' })
export class Holdout {
  @Field(() => String) name!: string;
  @Field(() => String) hash!: string;
  @Field(() => GraphQLISODateTime) createdAt!: Date;
  @Field(() => Int) tasks!: number;
  @Field(() => [ID], { description: 'Every use, oldest first.' }) experiments!: string[];
  @Field(() => Demotion, { nullable: true }) demotion!: Demotion | null;
}
