import { Field, Float, GraphQLISODateTime, ID, Int, ObjectType } from '@nestjs/graphql';
import { GraphQLJSON } from 'graphql-scalars';
import type { CheckGuard, Ending, Grade, Severity, TrialStatus } from '#libs/core/protocol';
import type { PlannedTrial } from '#libs/core/spec';
import { Artifact } from './artifact.js';
import { CheckGuardEnum, EndingEnum, GradeEnum, SeverityEnum, TrialStatusEnum } from './enums.js';
import { Measurements } from './measurements.js';
import { Packet, Review } from './review.js';
import { Offload } from './offload.js';
import { TelemetrySummary } from './telemetry.js';
import { CheckTests, TestCount, TestCredit } from './tests.js';
import type * as protocol from '#libs/core/protocol';

const nullable = true;

@ObjectType()
export class Finding implements protocol.Finding {
  @Field(() => String) code!: string;
  @Field(() => SeverityEnum) severity!: Severity;
  @Field(() => String) message!: string;
  @Field(() => String, { description: 'The artifact to look at, and where in it.' }) evidence!: string;
}

@ObjectType()
export class Check implements protocol.CheckResult {
  @Field(() => String) name!: string;
  @Field(() => String) tier!: protocol.CheckResult['tier'];
  @Field(() => Boolean) visible!: boolean;
  @Field(() => Boolean) passed!: boolean;
  @Field(() => String, { nullable, description: 'Why it did not pass.' }) reason!: string | null;
  @Field(() => Int, { nullable }) exitCode!: number | null;
  @Field(() => CheckGuardEnum, {
    nullable,
    description: 'For a check that ran to a pass: whether it proved that it could have failed.',
  })
  guard?: CheckGuard;
  @Field(() => CheckTests, {
    nullable,
    description: 'Null without a report, or if it was graded before tests were counted.',
  })
  tests?: CheckTests;
}

@ObjectType({ description: 'One run of the agent, on the prompt of a stage or on feedback.' })
export class Round implements protocol.RoundGrade {
  @Field(() => Int) number!: number;
  @Field(() => String, { nullable, description: "Null for the task's own first prompt." }) stage!:
    string | null;
  @Field(() => Boolean, { description: 'The agent had been told which checks failed.' }) feedback!: boolean;
  @Field(() => GradeEnum) grade!: Grade;
  @Field(() => [Check]) checks!: Check[];
  @Field(() => GraphQLJSON, { nullable }) rewards!: protocol.Rewards | null;
}

@ObjectType()
export class Attempt implements protocol.AttemptFacts {
  @Field(() => ID) id!: string;
  @Field(() => String) node!: string;
  @Field(() => String) hardware!: string;

  @Field(() => Boolean, { description: "Whether this is the attempt that the trial's status comes from." })
  scored!: boolean;

  @Field(() => Boolean, { description: 'Its node was away, and a replacement had started.' })
  superseded!: boolean;

  @Field(() => String, { description: "The engine's name on its node." }) engine!: string;
  @Field(() => String) modelId!: string;
  @Field(() => String, { nullable }) engineBuild!: string | null;
  @Field(() => Int, { nullable, description: 'Tokens for each slot, as the engine reported.' }) context!:
    number | null;
  @Field(() => Offload, { nullable, description: 'Where its model ran.' }) offload!: Offload | null;
  @Field(() => TelemetrySummary, { nullable }) telemetry!: TelemetrySummary | null;
  @Field(() => Float, {
    nullable,
    description: 'Its share of what the GPUs drew. Null unless measured throughout.',
  })
  energyJoules!: number | null;
  @Field(() => String, {
    nullable,
    description:
      'BOARD: graphics cards. PACKAGE: a chip with both GPU and CPU. UNKNOWN: estimated from its mean power.',
  })
  energyScope!: protocol.EnergyScope | null;
  @Field(() => Boolean, { nullable, description: 'Whether a scripted model stood in for a real one.' })
  scripted!: boolean | null;
  @Field(() => GraphQLISODateTime, { description: 'When the agent started.' }) startedAt!: Date;
  @Field(() => GraphQLISODateTime, { nullable }) endedAt!: Date | null;
  @Field(() => EndingEnum, { nullable }) ending!: Ending | null;
  @Field(() => String, { nullable, description: 'Why it ended, for every ending but EXITED.' }) cause!:
    string | null;
  @Field(() => String, {
    nullable,
    description: 'For a fault of the `kubernetes` engine, such as PodEvicted.',
  })
  podFailure!: string | null;
  @Field(() => Int, { nullable }) exitCode!: number | null;
  @Field(() => Int, { nullable }) wallMs!: number | null;
  @Field(() => Int, {
    nullable,
    description: 'Waiting for its turn at the engine, under `overlap`. It is no part of `wallMs`.',
  })
  queuedMs!: number | null;
  @Field(() => Int, {
    nullable,
    description: 'The part of `wallMs` in which an engine had one of its requests.',
  })
  engineMs!: number | null;
  @Field(() => Int, {
    nullable,
    description: 'The most attempts that took turns at its slot, itself included.',
  })
  overlap!: number | null;
  @Field(() => Int, {
    nullable,
    description: "Getting the agent, the task's setup and the workspace ready. It is no part of `wallMs`.",
  })
  prepareMs!: number | null;
  @Field(() => Int, { nullable, description: 'Requests that the engine answered.' }) turns!: number | null;
  @Field(() => Int, { nullable }) promptTokens!: number | null;
  @Field(() => Int, { nullable }) completionTokens!: number | null;
  @Field(() => GradeEnum, { nullable }) grade!: Grade | null;
  @Field(() => [Check]) checks!: Check[];
  @Field(() => TestCount, { nullable, description: 'Over its core and detail checks, with each test once.' })
  tests!: TestCount | null;
  @Field(() => TestCredit, { nullable }) testCredit!: TestCredit | null;
  @Field(() => Boolean, { description: 'Its grading was too large to keep whole, and lacks some details.' })
  gradingCut!: boolean;
  @Field(() => Boolean, {
    description: 'Its variant shows the agent the output of failed checks, hidden ones too.',
  })
  feedbackOutput!: boolean;
  @Field(() => GraphQLJSON, { nullable, description: "A Harbor verifier's numbers, by name." })
  rewards!: protocol.Rewards | null;
  @Field(() => [Round], { description: 'Empty unless its task has stages, or its variant gives feedback.' })
  rounds!: Round[];

  @Field(() => [String], { description: 'Changed paths that did not reach grading. The first 100.' })
  ignoredFiles!: string[];

  @Field(() => [Finding]) findings!: Finding[];
  @Field(() => Measurements, { nullable }) measurements!: Measurements | null;
  @Field(() => Packet, { nullable }) packet!: Packet | null;
  @Field(() => [Review], { description: 'The newest of each reviewer.' }) reviews!: Review[];
  @Field(() => [Artifact]) artifacts!: Artifact[];
}

@ObjectType()
export class Trial implements PlannedTrial {
  @Field(() => ID) id!: string;
  @Field(() => String) model!: string;
  @Field(() => String) agent!: string;
  @Field(() => String) variant!: string;
  @Field(() => String) task!: string;
  @Field(() => Int) repetition!: number;
  @Field(() => String, { nullable, description: 'Under `placement: each`, the node that runs it.' }) node!:
    string | null;
  @Field(() => TrialStatusEnum) status!: TrialStatus;
  @Field(() => String, { nullable, description: 'Why it is ERRORED, or was voided.' }) statusReason!:
    string | null;
  @Field(() => ID, { nullable, description: 'The earlier trial whose result it takes.' }) reusedFrom!:
    string | null;
  @Field(() => Boolean, { description: 'It is SKIPPED because `stopEarly` had no need of it.' })
  stopped!: boolean;
  @Field(() => Boolean, { description: 'Its task is sealed, so its attempts list no artifacts.' })
  withheld!: boolean;
  @Field(() => Boolean, { description: "Its prediction waits for the report of SWE-bench's evaluator." })
  awaitsEvaluation!: boolean;
  @Field(() => [Attempt], { description: 'Oldest first.' }) attempts!: Attempt[];
}
