import { ArgsType, Field, Float, Int, ObjectType } from '@nestjs/graphql';
import type * as protocol from '#libs/core/protocol';
import { ASSUMED_TOOL_SHARE, type OverlapAdvice as Advice } from '#libs/scheduling/placement';
import type * as planning from '#libs/scheduling/plan';
import { FitVerdictEnum } from './enums.js';
import { HubAccess } from './model.js';
import { HUB_ARGUMENT } from '../weights/hub-access.js';

const nullable = true;

@ObjectType()
class MemoryNeed implements protocol.MemoryNeed {
  @Field(() => Int, { description: 'Of each slot. The sizes are for this context.' }) context!: number;
  @Field(() => Int) slots!: number;
  @Field(() => Float) weightsBytes!: number;
  @Field(() => Float) cacheBytes!: number;
  @Field(() => Float) computeBytes!: number;
  @Field(() => Float, { description: 'With an auxiliary model, and with what a real load has corrected.' })
  totalBytes!: number;
  @Field(() => Float, { description: 'What is free for a model, with none loaded.' }) roomBytes!: number;
  @Field(() => Boolean, { description: 'Otherwise the sizes are of host memory.' }) onGpu!: boolean;
  @Field(() => Int, {
    nullable,
    description: 'Up to the trained context. Null if even the weights do not fit.',
  })
  largestContext!: number | null;
  @Field(() => Int, {
    nullable,
    description:
      'The largest `overlap` with which this context fits. Null if none does, or the node cannot overlap this model.',
  })
  largestOverlap!: number | null;
  @Field(() => String, {
    description:
      '`header`; `load` once a real load has corrected it; or `rough` if only the weights are exact.',
  })
  basis!: protocol.MemoryNeed['basis'];
}

@ObjectType({ isAbstract: true })
abstract class Fit implements protocol.Fit {
  @Field(() => String) node!: string;
  @Field(() => FitVerdictEnum) verdict!: protocol.FitVerdict;
  @Field(() => String, { nullable }) reason!: string | null;
  @Field(() => MemoryNeed, { nullable }) memory!: MemoryNeed | null;
  @Field(() => Float, { nullable }) trainedContext!: number | null;
  @Field(() => Boolean, { nullable, description: 'Whether its chat template shows tools to the model.' })
  takesTools!: boolean | null;
}

@ObjectType({ description: 'A larger `overlap` that a node has the memory for.' })
export class OverlapAdvice implements Advice {
  @Field(() => String) node!: string;
  @Field(() => Int) overlap!: number;
  @Field(() => Float, {
    nullable,
    description: `The measured part of an attempt's time in which the engine does not work. If it is null, ${ASSUMED_TOOL_SHARE} is assumed.`,
  })
  toolShare!: number | null;
  @Field(() => Float, { description: "The part of the node's time that it would save." }) savedShare!: number;
}

@ObjectType()
export class NodeFit extends Fit {
  @Field(() => String) hardware!: string;
  @Field(() => String, { nullable, description: 'Null if no engine of the node has the model.' })
  engine!: string | null;
  @Field(() => OverlapAdvice, { nullable }) overlapAdvice!: OverlapAdvice | null;
}

@ObjectType()
export class PlannedFit extends Fit implements planning.PlannedFit {
  @Field(() => String) model!: string;
}

@ArgsType()
export class FitArgs {
  @Field(() => String, {
    description: "As in a spec: a pushed model, a node's own, or `hf:OWNER/REPO:QUANT`.",
  })
  id!: string;
  @Field(() => Int, { nullable, description: 'Default: 4,096, the least that llama.cpp would choose.' })
  context?: number | null;
  @Field(() => [String], { nullable, description: "A model's `args`, such as a smaller type of cache." })
  args?: string[] | null;
  @Field(() => HubAccess, HUB_ARGUMENT) hub?: HubAccess | null;
}
