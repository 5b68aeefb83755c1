import { Field, GraphQLISODateTime, ObjectType } from '@nestjs/graphql';

@ObjectType()
export class AccessToken {
  @Field(() => String) name!: string;
  @Field(() => Boolean) readOnly!: boolean;
  @Field(() => GraphQLISODateTime) createdAt!: Date;
}

@ObjectType()
export class NewAccessToken extends AccessToken {
  @Field(() => String, { description: 'It cannot be shown again.' }) token!: string;
}
