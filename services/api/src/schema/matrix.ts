import { Field, Float, Int, ObjectType } from '@nestjs/graphql';

@ObjectType()
export class Counts {
  @Field(() => Int) planned!: number;
  @Field(() => Int) accepted!: number;
  @Field(() => Int) rejected!: number;
  @Field(() => Int) invalid!: number;
  @Field(() => Int) errored!: number;
  @Field(() => Int) skipped!: number;
}

@ObjectType()
export class Interval {
  @Field(() => Float) low!: number;
  @Field(() => Float) high!: number;
}

@ObjectType()
export class Warning {
  @Field(() => String) code!: string;
  @Field(() => String) message!: string;
}

@ObjectType()
export class Cell {
  @Field(() => [String]) row!: string[];
  @Field(() => [String]) column!: string[];
  @Field(() => Counts) counts!: Counts;

  @Field(() => Float, { nullable: true, description: 'accepted / (accepted + rejected)' })
  rate!: number | null;

  @Field(() => Interval, { nullable: true, description: 'The 95% Wilson interval, for these tasks only.' })
  wilson!: Interval | null;

  @Field(() => String, {
    nullable: true,
    description: 'Null while the trials that are not scored could change it.',
  })
  tier!: string | null;

  @Field(() => [Warning]) warnings!: Warning[];
}

@ObjectType()
export class Matrix {
  @Field(() => [[String]]) rows!: string[][];
  @Field(() => [[String]]) columns!: string[][];
  @Field(() => [Cell]) cells!: Cell[];
}
