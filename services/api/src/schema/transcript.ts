import { ArgsType, Field, Float, GraphQLISODateTime, ID, Int, ObjectType } from '@nestjs/graphql';
import { INPUT_ROLES, type ReadableTurn, TEXT_KINDS, type TextKind, TURN_KINDS } from '#libs/core/protocol';
import { enumType } from './enums.js';
import { PageInfo } from './experiment.js';

const nullable = true;
const Measure = (description?: string): PropertyDecorator => Field(() => Float, { nullable, description });

const TurnKindEnum = enumType('TurnKind', TURN_KINDS);
const InputRoleEnum = enumType('InputRole', INPUT_ROLES);
const TextKindEnum = enumType('TextKind', TEXT_KINDS);

@ObjectType()
class TurnInput {
  @Field(() => InputRoleEnum, { description: 'TOOL only for a result that answers no known call.' })
  role!: ReadableTurn['inputs'][number]['role'];
  @Field(() => String) text!: string;
  @Field(() => Int, { description: 'Images and other parts that are not text.' }) media!: number;
}

@ObjectType()
class ToolCall {
  @Field(() => String, { description: 'Empty where the dialect has none.' }) id!: string;
  @Field(() => String) name!: string;
  @Field(() => String, { description: 'JSON, unless the model wrote something else.' }) arguments!: string;
  @Field(() => String, { nullable, description: 'Null until the agent sends one back.' }) result!:
    string | null;
}

@ObjectType()
class TurnOutline {
  @Field(() => Int, { description: 'That of its exchange in wire.jsonl, which findings cite too.' })
  number!: number;
  @Field(() => TurnKindEnum, { description: "SIDE is a request for a title or a summary, or a subagent's." })
  kind!: ReadableTurn['kind'];
  @Field(() => Boolean, { description: 'The agent replaced its history just before it.' })
  compacted!: boolean;
  @Measure('The whole prompt, cached or not.') contextTokens!: number | null;
}

@ObjectType({
  description: 'One request to the model, with only what is new in it. Null means not measured.',
})
export class Turn extends TurnOutline implements ReadableTurn {
  @Field(() => Int, { description: 'The run of the agent that it came from.' }) round!: number;
  @Field(() => [TurnInput]) inputs!: TurnInput[];
  @Field(() => String) reasoning!: string;
  @Field(() => String) reply!: string;
  @Field(() => [ToolCall]) calls!: ToolCall[];
  @Field(() => GraphQLISODateTime, {
    middleware: [async (_, next): Promise<Date> => new Date((await next()) as string)],
  })
  startedAt!: string;
  @Measure('Null while its reply is arriving.') durationMs!: number | null;
  @Measure() firstTokenMs!: number | null;
  @Measure() cachedTokens!: number | null;
  @Measure() completionTokens!: number | null;
  @Field(() => String, { nullable, description: '`length` if it was cut at the output limit.' })
  finishReason!: string | null;
  @Field(() => String, { nullable }) error!: string | null;
  @Field(() => Boolean, { description: 'Its reply arrived to its end.' }) whole!: boolean;
}

@ObjectType()
class FileWrite {
  @Field(() => Int, { description: 'The last that wrote it.' }) turn!: number;
  @Field(() => String, { description: 'As the call named it, so it may be relative, or a pattern.' })
  path!: string;
}

@ObjectType()
export class Transcript {
  @Field(() => String, { nullable, description: 'Why it cannot be shown. It then has no turns.' })
  unavailable!: string | null;
  @Field(() => Int) totalTurns!: number;
  @Field(() => [TurnOutline], { description: "Every turn, on any page: for the context's growth." })
  outline!: TurnOutline[];
  @Field(() => [FileWrite], {
    description:
      'The files that its calls name as ones to write, on any page. Those that a program wrote are not known.',
  })
  writes!: FileWrite[];
  @Field(() => [Turn]) turns!: Turn[];
  @Field(() => PageInfo) pageInfo!: PageInfo;
}

@ArgsType()
export class TranscriptArgs {
  @Field(() => ID) attemptId!: string;
  @Field(() => Int, { nullable, defaultValue: 20, description: 'Up to 100.' }) first!: number | null;
  @Field(() => String, { nullable, description: "A cursor, which is a turn's number." })
  after?: string | null;
}

@ObjectType({
  description: 'A turn as it now stands. It replaces any that came with its attempt and number.',
})
export class TurnUpdate {
  @Field(() => ID) attemptId!: string;
  @Field(() => String) node!: string;
  @Field(() => Turn) turn!: Turn;
}

@ObjectType({ description: 'One line that matches.' })
export class TranscriptMatch {
  @Field(() => ID) trialId!: string;
  @Field(() => ID) attemptId!: string;
  @Field(() => Int, { description: "Its place among the trial's attempts, from 1." }) attempt!: number;
  @Field(() => Int) turn!: number;
  @Field(() => TextKindEnum) kind!: TextKind;
  @Field(() => String, { nullable, description: 'Of a call or a result.' }) tool!: string | null;
  @Field(() => String, { description: 'The line, or the part of a long one around the match.' })
  text!: string;
  @Field(() => Int, { description: 'Where in `text` the match starts, in UTF-16 units.' }) start!: number;
  @Field(() => Int) end!: number;
}

@ObjectType()
export class TranscriptSearch {
  @Field(() => [TranscriptMatch]) matches!: TranscriptMatch[];
  @Field(() => Int, { description: 'The transcripts that this page passed over, as withheld.' })
  withheld!: number;
  @Field(() => [String], { description: 'Each transcript that could not be read, and why.' })
  problems!: string[];
  @Field(() => PageInfo) pageInfo!: PageInfo;
}

@ArgsType()
export class SearchArgs {
  @Field(() => String, { description: "A regular expression of JavaScript's, tried on each line." })
  pattern!: string;
  @Field(() => Boolean, { nullable, description: 'The pattern is plain text.' }) fixed?: boolean | null;
  @Field(() => Boolean, { nullable }) ignoreCase?: boolean | null;
  @Field(() => ID, { nullable, description: 'Default: all, newest first.' }) experimentId?: string | null;
  @Field(() => String, { nullable }) model?: string | null;
  @Field(() => String, { nullable }) agent?: string | null;
  @Field(() => [TextKindEnum], { nullable, description: 'Default: all.' }) kinds?: TextKind[] | null;
  @Field(() => Int, { nullable, defaultValue: 100 }) first!: number | null;
  @Field(() => String, { nullable }) after?: string | null;
}
