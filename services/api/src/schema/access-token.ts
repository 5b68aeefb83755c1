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

@ObjectType({ description: 'With a token, this is the file that `trialfarm login` takes.' })
export class FarmAddresses {
  @Field(() => [String], { description: 'Where other machines may reach the API, the likeliest first.' })
  urls!: string[];

  @Field(() => String, { description: "The farm's certificate authority, as PEM." }) ca!: string;
}
