import { Field, Float, Int, ObjectType } from '@nestjs/graphql';
import type { Scope } from '#libs/core/spec';
import type * as planning from '#libs/scheduling/plan';
import { PlannedDownload } from './model.js';
import { OverlapAdvice, PlannedFit } from './fit.js';

const nullable = true;

@ObjectType()
export class PlannedNode {
  @Field(() => String) name!: string;
  @Field(() => String) hardware!: string;
  @Field(() => Int) trials!: number;
  @Field(() => Int) loads!: number;
  @Field(() => [String]) models!: string[];
}

@ObjectType({ description: "What the farm's history says of one model's trials." })
export class Timing implements planning.Timing {
  @Field(() => String) model!: string;
  @Field(() => Int) measuredTrials!: number;
  @Field(() => Boolean, { description: 'They were all on tasks of this spec.' }) sameTasks!: boolean;
  @Field(() => [String], {
    description: 'Their trials count at the wall limit, but for those on `speedKnownOn`.',
  })
  unmeasuredAgents!: string[];
  @Field(() => [String], {
    description: "The nodes on which those agents' trials are timed by the model's measured speed.",
  })
  speedKnownOn!: string[];
}

@ObjectType({
  description: 'What preflight would spend on setting up and checking tasks, before the first trial.',
})
export class PlannedChecks implements planning.PlannedChecks {
  @Field(() => Int, { description: 'Those that the farm does not yet know to be sound.' }) tasks!: number;
  @Field(() => Float) ms!: number;
  @Field(() => Int, { description: 'With none, the time is a guess.' }) measuredChecks!: number;
}

@ObjectType({ description: 'What a decision could show.' })
export class Prospect {
  @Field(() => String) name!: string;
  @Field(() => String, { description: 'similar-tasks or these-tasks.' }) scope!: Scope;
  @Field(() => Int) tasks!: number;
  @Field(() => Int) pairsPerTask!: number;
  @Field(() => Float, { nullable, description: 'The true difference that passes four times in five.' })
  detectable!: number | null;
  @Field(() => Float, { description: 'The true difference that `tasksNeeded` is for.' }) target!: number;
  @Field(() => Int, { nullable }) tasksNeeded!: number | null;
  @Field(() => Int, { nullable, description: 'For the same difference, with the tasks as they are.' })
  repetitionsNeeded!: number | null;
  @Field(() => String, { nullable, description: 'Why it can never be met.' }) neverMet!: string | null;
  @Field(() => [String]) notes!: string[];
}

@ObjectType({
  description:
    'The true difference between two arms at which each interval excludes zero four times in five.',
})
export class Sensitivity {
  @Field(() => Float, { nullable }) similarTasks!: number | null;
  @Field(() => Float, { nullable }) theseTasks!: number | null;
}

@ObjectType({ description: 'What earlier trials save, or with `reuse` off would save.' })
export class PlannedReuse implements planning.PlannedReuse {
  @Field(() => Boolean) isOn!: boolean;
  @Field(() => Int) trials!: number;
  @Field(() => Int, { description: 'Those of them whose stored work is graded anew.' }) regraded!: number;
  @Field(() => Int, { description: 'Those of them that an earlier experiment has yet to finish.' })
  awaited!: number;
  @Field(() => Int, { description: "Those of them whose weights the farm cannot compare with today's." })
  weightsUnverified!: number;
  @Field(() => Float, { description: "The agents' time in those that are finished." }) savedMs!: number;
}

@ObjectType({ description: 'How many trials will probably run under `stopEarly`, from made-up results.' })
export class PlannedStopping implements planning.PlannedStopping {
  @Field(() => Int) ifAlike!: number;
  @Field(() => Int, {
    description:
      "If each candidate gains 35 points, or without rules if the arms' rates are spread from 10% to 80%.",
  })
  ifApart!: number;
}

@ObjectType({ description: 'What a larger `overlap` would save.' })
class PlannedOverlap implements planning.PlannedOverlap {
  @Field(() => [OverlapAdvice], {
    description: 'The nodes that have the memory for it, with each model that they would serve.',
  })
  nodes!: OverlapAdvice[];
  @Field(() => Float, {
    nullable,
    description:
      'If they all took the advice. Null unless the time and the share of tools in it are measured.',
  })
  savedMs!: number | null;
}

@ObjectType()
export class Plan implements planning.Plan {
  @Field(() => Int) trials!: number;
  @Field(() => Int, { description: 'Without those that are reused. The loads and the times are for these.' })
  toRun!: number;
  @Field(() => PlannedReuse, { nullable }) reuse!: PlannedReuse | null;
  @Field(() => PlannedStopping, { nullable }) stopping!: PlannedStopping | null;
  @Field(() => [PlannedDownload], { nullable, description: 'Null for a submitted experiment.' })
  downloads?: PlannedDownload[];
  @Field(() => Int) tasks!: number;
  @Field(() => Int, { nullable, description: 'How many tasks are listed, if `sample` leaves some out.' })
  sampledFrom!: number | null;
  @Field(() => Int) arms!: number;
  @Field(() => Int) repetitions!: number;
  @Field(() => String) placement!: planning.Plan['placement'];
  @Field(() => Int, {
    nullable,
    description: 'This and the times are null unless a node can serve each model.',
  })
  loads!: number | null;
  @Field(() => Float, {
    nullable,
    description: 'Null too if the farm has neither run nor measured any of its models.',
  })
  expectedMs!: number | null;
  @Field(() => Float, {
    nullable,
    description: 'If every trial ran to the wall limit, and `overlap` gained nothing.',
  })
  worstMs!: number | null;
  @Field(() => [PlannedNode]) nodes!: PlannedNode[];
  @Field(() => [PlannedFit], {
    description: 'What the nodes that are online say of each model. Empty for a submitted experiment.',
  })
  fits!: PlannedFit[];
  @Field(() => PlannedOverlap, {
    nullable,
    description: 'Null if no node has the memory for more, and for a submitted experiment.',
  })
  overlap!: PlannedOverlap | null;
  @Field(() => [Timing]) timings!: Timing[];
  @Field(() => PlannedChecks, { nullable, description: 'Both times include them.' })
  checks!: PlannedChecks | null;
  @Field(() => Sensitivity, { nullable, description: 'Null with one arm.' }) detectable!: Sensitivity | null;
  @Field(() => [Prospect]) decisions!: Prospect[];
  @Field(() => [String]) warnings!: string[];
}
