import { Field, Float, ObjectType } from '@nestjs/graphql';

@ObjectType()
export class Artifact {
  @Field(() => String) name!: string;
  @Field(() => String) sha256!: string;
  @Field(() => Float) bytes!: number;
  sealed!: boolean;
}
