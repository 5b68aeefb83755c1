import { ArgsType, Field, GraphQLISODateTime, ID, Int, ObjectType } from '@nestjs/graphql';
import { GraphQLJSON } from 'graphql-scalars';
import type { ExperimentState, TrialStatus } from '#libs/core/protocol';
import { Amendment } from './amendment.js';
import { Arm } from './comparison.js';
import { ExperimentStateEnum, TrialStatusEnum } from './enums.js';
import { ReviewRun } from './review.js';
import { Trial } from './trial.js';

@ObjectType()
export class Experiment {
  @Field(() => ID) id!: string;
  @Field(() => String) name!: string;
  @Field(() => String) specHash!: string;
  @Field(() => GraphQLISODateTime) createdAt!: Date;
  @Field(() => ExperimentStateEnum) state!: ExperimentState;

  @Field(() => Boolean, {
    description: 'Every trial has its status. After a cancellation this takes a moment.',
  })
  finished!: boolean;

  @Field(() => Int, { description: 'The newest that can be read.' }) revision!: number;
  @Field(() => [Amendment], { description: 'Oldest first.' }) amendments!: Amendment[];
  @Field(() => [Arm], { description: 'Those that were cancelled while the others went on.' })
  cancelledArms!: Arm[];
  @Field(() => [ReviewRun], { description: 'Oldest first.' }) reviews!: ReviewRun[];
  @Field(() => ID, { nullable: true, description: 'The experiment some of whose trials it runs again.' })
  rerunOf!: string | null;
  @Field(() => String, { nullable: true, description: 'The file that its results were imported from.' })
  importedFrom!: string | null;
}

@ObjectType()
export class PageInfo {
  @Field(() => Boolean) hasNextPage!: boolean;
  @Field(() => String, { nullable: true }) endCursor!: string | null;
}

@ObjectType()
export class ExperimentPage {
  @Field(() => [Experiment]) nodes!: Experiment[];
  @Field(() => PageInfo) pageInfo!: PageInfo;
}

@ObjectType()
export class TrialPage {
  @Field(() => [Trial]) nodes!: Trial[];
  @Field(() => PageInfo) pageInfo!: PageInfo;
}

@ArgsType()
export class ExperimentsArgs {
  @Field(() => Int, { nullable: true, defaultValue: 50 }) first!: number | null;
  @Field(() => String, { nullable: true }) after?: string | null;
  @Field(() => String, {
    nullable: true,
    description: 'A part of its id or name, or of a model or an agent.',
  })
  search?: string | null;
  @Field(() => ExperimentStateEnum, { nullable: true }) state?: ExperimentState | null;
  @Field(() => String, {
    nullable: true,
    description: "One of its models, by name or id, or a sweep's name.",
  })
  model?: string | null;
  @Field(() => String, {
    nullable: true,
    description: "One of its agents, by name or kind, or a sweep's name.",
  })
  agent?: string | null;
}

@ArgsType()
export class TrialsArgs {
  @Field(() => Int, { nullable: true, defaultValue: 100 }) first!: number | null;
  @Field(() => String, { nullable: true }) after?: string | null;
  @Field(() => TrialStatusEnum, { nullable: true }) status?: TrialStatus | null;
  @Field(() => String, { nullable: true }) model?: string | null;
  @Field(() => String, { nullable: true }) agent?: string | null;
  @Field(() => String, { nullable: true }) variant?: string | null;
  @Field(() => String, { nullable: true }) task?: string | null;
  @Field(() => String, { nullable: true, description: 'The code of a finding of its scored attempt.' })
  finding?: string | null;
  @Field(() => GraphQLJSON, {
    nullable: true,
    description: 'For each factor of a matrix, the level or levels to keep.',
  })
  where?: unknown;
  @Field(() => Int, { nullable: true }) revision?: number | null;
}

@ArgsType()
export class ImportArgs {
  @Field(() => String, { description: 'Its name, which is shown beside the results.' }) file!: string;
  @Field(() => String, { description: 'CSV or JSON Lines.' }) content!: string;
  @Field(() => GraphQLJSON, { nullable: true, description: 'For a field, the name of its column.' })
  map?: unknown;
  @Field(() => GraphQLJSON, { nullable: true, description: 'Tiers, decisions and labels.' }) spec?: unknown;
}
