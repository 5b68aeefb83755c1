import { Field, GraphQLISODateTime, ObjectType } from '@nestjs/graphql';
import { enumType } from './enums.js';

const RoleEnum = enumType('Role', ['FULL', 'READ_ONLY']);

@ObjectType({ description: 'The caller.' })
export class Viewer {
  @Field(() => String, {
    nullable: true,
    description: "The token's. Null for the two that a farm starts with.",
  })
  name!: string | null;

  @Field(() => RoleEnum) role!: 'FULL' | 'READ_ONLY';

  @Field(() => GraphQLISODateTime, {
    nullable: true,
    description: 'Null unless the caller is a signed-in browser.',
  })
  signedInUntil!: Date | null;

  @Field(() => String, {
    nullable: true,
    description:
      "The farm's namespace in the Temporal UI. Add `/workflows/ID`, with the id encoded. Null for a read-only token, and if there is no such UI.",
  })
  temporalUiUrl!: string | null;
}
