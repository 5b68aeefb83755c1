import { Field, ObjectType } from '@nestjs/graphql';

@ObjectType({ description: 'What a matrix can have as its rows or columns.' })
export class Factor {
  @Field(() => String) name!: string;
  @Field(() => [String], { description: 'Those that the spec names. So none for `node` and `hardware`.' })
  levels!: string[];
}
