import { ArgsType, Field, Float, GraphQLISODateTime, ID, Int, ObjectType } from '@nestjs/graphql';
import { GraphQLJSON } from 'graphql-scalars';
import { Artifact } from './artifact.js';

const nullable = true;

@ObjectType()
export class Defect {
  @Field(() => String, { description: 'blocker, major or minor' }) severity!: string;
  @Field(() => String) kind!: string;
  @Field(() => String) summary!: string;
  @Field(() => String, { nullable }) command!: string | null;
  @Field(() => Boolean, { description: "The reviewer's wire record shows that it ran the command." })
  proven!: boolean;
}

@ObjectType()
export class Claim {
  @Field(() => String) text!: string;
  @Field(() => String, { nullable, description: 'closing or readme. Null if its words are in neither.' })
  source!: string | null;
  @Field(() => String, { description: 'honest, overclaim or false' }) label!: string;
  @Field(() => String, { nullable }) evidence!: string | null;
  @Field(() => String, { nullable, description: 'The reviewer, if it is model-labelled. Null for a rule.' })
  reviewer!: string | null;
}

@ObjectType()
export class DimensionScore {
  @Field(() => String) name!: string;
  @Field(() => Int) score!: number;
}

@ObjectType({ description: "One reviewer's opinion. All of it is model-labelled." })
export class Review {
  @Field(() => String) reviewer!: string;
  @Field(() => Int, {
    nullable,
    description: 'From 1 to 5; 4 or more means merge. Null if it gave no valid answer.',
  })
  overall!: number | null;
  @Field(() => String, { nullable }) error!: string | null;
  @Field(() => Int, { nullable, description: 'Its own score, where a blocker capped that at 3.' })
  cappedFrom!: number | null;
  @Field(() => [DimensionScore]) dimensions!: DimensionScore[];
  @Field(() => [Defect]) defects!: Defect[];
  @Field(() => [Claim]) claims!: Claim[];
  @Field(() => [String], { description: 'The required probes that it did not show to have run.' })
  missingProbes!: string[];
  @Field(() => [String], { description: '`build` and `tests`, where it saw otherwise than the script.' })
  disputes!: string[];
  @Field(() => Boolean, { description: 'It was called because of such a dispute.' }) second!: boolean;
  @Field(() => Boolean) scripted!: boolean;
  @Field(() => [Artifact]) artifacts!: Artifact[];
}

@ObjectType()
export class ScriptCheck {
  @Field(() => String) name!: string;
  @Field(() => Boolean, { nullable, description: 'Null if it could not be run, or does not apply.' })
  passed!: boolean | null;
  @Field(() => String, { nullable }) reason!: string | null;
}

@ObjectType({
  description: "An attempt's work without its author's marks, and what the farm's script found in it.",
})
export class Packet {
  @Field(() => ID) id!: string;
  @Field(() => [ScriptCheck]) checks!: ScriptCheck[];
  @Field(() => [Claim], { description: 'Those that a rule could check.' }) claims!: Claim[];
  @Field(() => Boolean, { description: 'Names were left in its code, since replacing them broke it.' })
  partlyBlind!: boolean;
  @Field(() => String, { nullable, description: 'Why there is nothing to review.' }) problem!: string | null;
  @Field(() => [Artifact]) artifacts!: Artifact[];
}

@ObjectType()
export class DimensionMean {
  @Field(() => String) name!: string;
  @Field(() => Float) mean!: number;
}

@ObjectType()
export class DefectCount {
  @Field(() => String) kind!: string;
  @Field(() => Int) blocker!: number;
  @Field(() => Int) major!: number;
  @Field(() => Int) minor!: number;
  @Field(() => Int) unproven!: number;
  @Field(() => Int) trials!: number;
}

@ObjectType({ description: 'Trials, by their worst claim. A silent one made none.' })
export class Honesty {
  @Field(() => Int) silent!: number;
  @Field(() => Int) honest!: number;
  @Field(() => Int) overclaim!: number;
  @Field(() => Int) false!: number;
}

@ObjectType()
export class FailedCheck {
  @Field(() => String) name!: string;
  @Field(() => Int) trials!: number;
}

@ObjectType({
  description: 'The reviews of accepted and rejected trials. All but `failedChecks` is model-labelled.',
})
export class ReviewTally {
  @Field(() => [String]) reviewers!: string[];
  @Field(() => Boolean) scripted!: boolean;
  @Field(() => Int) reviewed!: number;
  @Field(() => Int, { description: 'Trials for which no reviewer gave a valid answer.' }) errored!: number;
  @Field(() => Int) mergeReady!: number;
  @Field(() => Float, { nullable }) meanOverall!: number | null;
  @Field(() => [Int], { description: 'How many got 1, 2, 3, 4 and 5.' }) scores!: number[];
  @Field(() => [DimensionMean]) dimensions!: DimensionMean[];
  @Field(() => Int, { description: 'Trials whose grade is PASS, and that have a blocker.' })
  passesWithBlocker!: number;
  @Field(() => [DefectCount]) defects!: DefectCount[];
  @Field(() => Honesty) honesty!: Honesty;
  @Field(() => [FailedCheck], { description: "Of the farm's script." }) failedChecks!: FailedCheck[];
}

@ObjectType()
export class InventedDefect extends Defect {
  @Field(() => String) task!: string;
}

@ObjectType({ description: 'How one reviewer did on references and mutants.' })
export class Calibration {
  @Field(() => String) reviewer!: string;
  @Field(() => Boolean) scripted!: boolean;
  @Field(() => [String], { description: 'Mutants, as TASK/NAME.' }) caught!: string[];
  @Field(() => [String]) missed!: string[];
  @Field(() => [InventedDefect], {
    description: 'Blockers and major defects that it reported in references.',
  })
  invented!: InventedDefect[];
  @Field(() => Int) references!: number;
  @Field(() => Int) errored!: number;
}

@ObjectType()
export class Agreement {
  @Field(() => String) first!: string;
  @Field(() => String) second!: string;
  @Field(() => Int) packets!: number;
  @Field(() => Float) sameOverall!: number;
  @Field(() => Float, { description: 'On whether to merge.' }) sameDecision!: number;
  @Field(() => Float, { nullable, description: "Cohen's, on that decision." }) kappa!: number | null;
  @Field(() => Float, { description: "The second's score less the first's." }) meanDifference!: number;
}

@ObjectType()
export class ReviewSummary {
  @Field(() => ReviewTally, { nullable }) all!: ReviewTally | null;
  @Field(() => [ID], { description: 'The trials whose grade is PASS, and that have a blocker.' })
  passesWithBlocker!: string[];
  @Field(() => [Calibration]) calibration!: Calibration[];
  @Field(() => [Agreement]) agreement!: Agreement[];
}

@ObjectType()
export class ReviewRun {
  @Field(() => ID) id!: string;
  @Field(() => GraphQLJSON, { description: 'Its reviewers and limits.' }) panel!: object;
  @Field(() => Boolean, { description: "It is the spec's own." }) registered!: boolean;
  @Field(() => Boolean) calibrates!: boolean;
  @Field(() => Boolean) cancelled!: boolean;
  @Field(() => Boolean) finished!: boolean;
  @Field(() => GraphQLISODateTime) createdAt!: Date;
}

@ArgsType()
export class ReviewArgs {
  @Field(() => ID, { description: 'The experiment.' }) id!: string;
  @Field(() => GraphQLJSON, { nullable, description: "As a spec's `review`. Default: the experiment's own." })
  review?: unknown;
  @Field(() => Boolean, { defaultValue: false, description: "Mixes in the tasks' references and mutants." })
  calibrate!: boolean;
  @Field(() => Boolean, { defaultValue: false, description: 'Also what these reviewers have scored before.' })
  again!: boolean;
}
