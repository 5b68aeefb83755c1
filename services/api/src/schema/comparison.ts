import { ArgsType, Field, Float, ID, InputType, Int, ObjectType } from '@nestjs/graphql';
import { GraphQLJSON } from 'graphql-scalars';
import type * as stats from '#libs/analysis/stats';
import type { Outcome, TaskSet } from '#libs/analysis/stats';
import { BestOutcomeEnum, OutcomeEnum, TaskSetEnum } from './enums.js';
import { Interval, MeasureArgs, Warning } from './matrix.js';

const nullable = true;

@InputType()
export class ArmFilter {
  @Field(() => String, { nullable }) model?: string | null;
  @Field(() => String, { nullable }) agent?: string | null;
  @Field(() => String, { nullable }) variant?: string | null;
  @Field(() => GraphQLJSON, { nullable }) labels?: unknown;
}

@ArgsType()
export class CompareArgs extends MeasureArgs {
  @Field(() => ArmFilter) baseline!: ArmFilter;
  @Field(() => ArmFilter) candidate!: ArmFilter;
  @Field(() => [String], { nullable, description: 'hardware, tools, or both.' }) mayDiffer?: string[] | null;
  @Field(() => ID, { nullable, description: 'Takes the baseline from this experiment.' })
  baselineExperiment?: string | null;
  @Field(() => Int, { nullable }) baselineRevision?: number | null;
}

@ArgsType()
export class TiesArgs extends MeasureArgs {
  @Field(() => Int, {
    nullable,
    description:
      'Gives `tags` and `tasks` for only this many ties: those in which each arm leads the other by most. Default: for all.',
  })
  contrasts?: number | null;
}

@ObjectType()
export class PairedTrial {
  @Field(() => ID) id!: string;
}

@ObjectType()
export class InvalidPair {
  @Field(() => String) task!: string;
  @Field(() => Int) repetition!: number;
  @Field(() => PairedTrial, { nullable }) baseline!: PairedTrial | null;
  @Field(() => PairedTrial, { nullable }) candidate!: PairedTrial | null;
  @Field(() => String) reason!: string;
}

@ObjectType()
export class TrialPair {
  @Field(() => String) task!: string;
  @Field(() => Int) repetition!: number;
  @Field(() => PairedTrial) baseline!: PairedTrial;
  @Field(() => PairedTrial) candidate!: PairedTrial;
}

@ObjectType()
export class TaskDifference {
  @Field(() => String) task!: string;
  @Field(() => Int) pairs!: number;
  @Field(() => Int, { description: 'Its successes.' }) baseline!: number;
  @Field(() => Int) candidate!: number;
  @Field(() => Float, { description: 'Its successes, or under the measure `tests` the sum of its credit.' })
  baselineScore!: number;
  @Field(() => Float) candidateScore!: number;
  @Field(() => Float) difference!: number;
}

@ObjectType()
export class Comparison {
  @Field(() => Int, { description: 'Those with a valid pair.' }) tasks!: number;
  @Field(() => Int) validPairs!: number;
  @Field(() => Int) invalidPairs!: number;
  @Field(() => [InvalidPair]) invalid!: InvalidPair[];
  @Field(() => Float, { description: 'Invalid pairs / planned pairs.' }) attrition!: number;
  @Field(() => Float, { nullable, description: 'Candidate minus baseline, each task weighted equally.' })
  difference!: number | null;
  @Field(() => Float, { nullable }) baselineRate!: number | null;
  @Field(() => Float, { nullable }) candidateRate!: number | null;
  @Field(() => Interval, {
    nullable,
    description: "The padded 95% interval, for tasks like these. With one task, Newcombe's.",
  })
  interval!: Interval | null;
  @Field(() => Interval, {
    nullable,
    description: 'The 95% interval for these very tasks, from the trials within each.',
  })
  onTheseTasks!: Interval | null;
  @Field(() => Interval, {
    nullable,
    description: 'Resampled over tasks: too narrow if they are few or lopsided. Null with one task.',
  })
  bootstrap!: Interval | null;
  @Field(() => Interval, { nullable, description: "Student's, over tasks: too narrow if they are lopsided." })
  t!: Interval | null;
  @Field(() => Interval, { nullable, description: 'Only with one task, and for this task only.' })
  newcombe!: Interval | null;
  @Field(() => Float, { nullable, description: 'Two-sided, from flipping the signs of the tasks.' }) pValue!:
    number | null;
  @Field(() => Int, { description: 'Tasks on which the candidate did better.' }) wins!: number;
  @Field(() => Int) losses!: number;
  @Field(() => Int) ties!: number;
  @Field(() => [TaskDifference]) byTask!: TaskDifference[];
  @Field(() => [TrialPair], {
    description: 'For each task of `byTask`, the pair that best shows its difference.',
  })
  examples!: TrialPair[];
  @Field(() => [Warning]) warnings!: Warning[];
}

@ObjectType({ description: 'Named after its key in the spec.' })
export class Gate {
  @Field(() => String) name!: string;
  @Field(() => Float) threshold!: number;
  @Field(() => Float, { nullable }) observed!: number | null;
  @Field(() => Boolean, { nullable, description: 'Null if it cannot be measured.' }) passed!: boolean | null;
}

@ObjectType()
export class EarlyStop implements stats.EarlyStop {
  @Field(() => Int, { description: 'How many tasks and repetitions the outcome rests on.' }) slots!: number;
  @Field(() => Int) planned!: number;
  @Field(() => OutcomeEnum, { nullable, description: 'Null unless all of its trials ran anyway.' })
  fullOutcome!: Outcome | null;
}

@ObjectType()
export class FirstLook {
  @Field(() => ID) experimentId!: string;
  @Field(() => OutcomeEnum) outcome!: Outcome;
}

@ObjectType()
class NamedInterval {
  @Field(() => String, { description: 'Such as "for tasks like these".' }) name!: string;
  @Field(() => Interval) interval!: Interval;
}

@ObjectType()
export class Decision {
  @Field(() => String) name!: string;
  @Field(() => OutcomeEnum) outcome!: Outcome;
  @Field(() => String, { description: 'Which tasks the outcome speaks of: similar-tasks or these-tasks.' })
  scope!: string;
  @Field(() => String, { nullable, description: 'Why it is PENDING or INSUFFICIENT_DATA.' }) reason!:
    string | null;
  @Field(() => String, { description: 'The outcome in plain words.' }) summary!: string;
  @Field(() => GraphQLJSON, { description: 'As the frozen spec has it.' }) rule!: object;
  @Field(() => Comparison) comparison!: Comparison;
  @Field(() => [NamedInterval], {
    description: 'Of the difference. The first is the one that the rule is judged by.',
  })
  intervals!: NamedInterval[];
  @Field(() => [Gate]) gates!: Gate[];
  @Field(() => Float, {
    nullable,
    description: "The sign-flip p-value by Holm's method, among the decisions that share its baseline.",
  })
  adjustedPValue!: number | null;
  @Field(() => Boolean, {
    description:
      'The rule was frozen before its results were there. False for an import, and if both sides reuse them.',
  })
  registered!: boolean;
  @Field(() => Int, { description: 'Above 1 if earlier rules were judged on trials that it reuses.' })
  look!: number;
  @Field(() => FirstLook, { nullable, description: 'The earlier experiment that first compared these arms.' })
  firstLook!: FirstLook | null;
  @Field(() => EarlyStop, { nullable, description: 'Null unless it stopped early.' }) stop!: EarlyStop | null;
  @Field(() => Boolean, { description: 'It is of a later revision than the first.' }) amended!: boolean;
  @Field(() => OutcomeEnum, { description: 'Its outcome in the first revision.' }) originalOutcome!: Outcome;
  @Field(() => TaskSetEnum, {
    description: 'SEALED only if every task is in a set that has not been demoted.',
  })
  ranOn!: TaskSet;
}

@ObjectType()
export class Arm {
  @Field(() => String) model!: string;
  @Field(() => String) agent!: string;
  @Field(() => String) variant!: string;
}

@ObjectType({ description: 'An arm that is within `margin` of the best on these tasks.' })
export class Best implements stats.StatedBest {
  @Field(() => BestOutcomeEnum) outcome!: stats.Best['outcome'];
  @Field(() => Arm, { nullable }) arm!: Arm | null;
  @Field(() => Arm, { nullable, description: 'The one that was named before any amendment.' })
  originalArm!: Arm | null;
  @Field(() => Float) margin!: number;
  @Field(() => Int, {
    nullable,
    description: 'After how many tasks and repetitions it was named, if that was early.',
  })
  stoppedAfter!: number | null;
  @Field(() => String) summary!: string;
}

@ObjectType({ description: 'The successes of two arms on one task or tag.' })
export class Split {
  @Field(() => String) name!: string;
  @Field(() => Int) pairs!: number;
  @Field(() => Int) first!: number;
  @Field(() => Int) second!: number;
  @Field(() => Float, { description: 'Its successes, or under the measure `tests` the sum of its credit.' })
  firstScore!: number;
  @Field(() => Float) secondScore!: number;
}

@ObjectType({
  description: 'Two arms that these trials cannot tell apart, and where they differ all the same.',
})
export class Tie {
  @Field(() => Arm) first!: Arm;
  @Field(() => Arm) second!: Arm;
  @Field(() => Float, { description: 'The second minus the first.' }) difference!: number;
  @Field(() => Interval, { description: 'For tasks like these.' }) interval!: Interval;
  @Field(() => Interval) onTheseTasks!: Interval;
  @Field(() => [Split]) tags!: Split[];
  @Field(() => [Split]) tasks!: Split[];
}
