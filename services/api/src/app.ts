import type { IncomingMessage } from 'node:http';
import { ApolloDriver, type ApolloDriverConfig } from '@nestjs/apollo';
import { type DynamicModule, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { GraphQLModule } from '@nestjs/graphql';
import type { NestExpressApplication } from '@nestjs/platform-express';
import type { Context } from 'graphql-ws';
import { type CallerRequest, door } from './access/door.js';
import type { Caller, Tokens } from './access/tokens.js';
import { AmendmentsResolver } from './amendments/amendments.resolver.js';
import { AmendmentsService } from './amendments/amendments.service.js';
import { ErrorsFilter } from './errors.filter.js';
import { EvaluationsResolver } from './experiments/evaluations.resolver.js';
import { ExperimentsResolver } from './experiments/experiments.resolver.js';
import { ExperimentsService } from './experiments/experiments.service.js';
import { PlanResolver } from './experiments/plan.resolver.js';
import { PlanService } from './experiments/plan.service.js';
import { SubmissionService } from './experiments/submission.service.js';
import { Farm } from './farm.js';
import { ArtifactLinks } from './files/artifact-links.js';
import { ArtifactsController } from './files/artifacts.controller.js';
import { ArtifactsResolver } from './files/artifacts.resolver.js';
import { UploadsController } from './files/uploads.controller.js';
import { HoldoutsController } from './holdouts/holdouts.controller.js';
import { HoldoutsResolver } from './holdouts/holdouts.resolver.js';
import { HoldoutsService } from './holdouts/holdouts.service.js';
import { Authority } from './joining/authority.js';
import { Gate } from './joining/gate.js';
import { MembersService } from './joining/members.service.js';
import { Listening } from './listening.js';
import { EnrolmentController } from './nodes/enrolment.controller.js';
import { NodeWorkController } from './nodes/node-work.controller.js';
import { NodeWorkService } from './nodes/node-work.service.js';
import { NodesResolver } from './nodes/nodes.resolver.js';
import { OperationsController } from './operations.controller.js';
import { ReportsController } from './reports/reports.controller.js';
import { ReportsService } from './reports/reports.service.js';
import { CellResolver, ResultsResolver } from './results/results.resolver.js';
import { ResultsService } from './results/results.service.js';
import { VerificationService } from './results/verification.service.js';
import { ReviewsResolver } from './reviews/reviews.resolver.js';
import { ReviewsService } from './reviews/reviews.service.js';
import { TasksController } from './tasks/tasks.controller.js';
import { TasksService } from './tasks/tasks.service.js';
import { WeightsController } from './weights/weights.controller.js';
import { WeightsService } from './weights/weights.service.js';

const MAX_JSON_BYTES = 16 * 1024 ** 2;

interface SocketExtra {
  request: IncomingMessage;
  caller?: Caller | null;
}

function graphqlOptions(tokens: Tokens): ApolloDriverConfig {
  return {
    driver: ApolloDriver,
    autoSchemaFile: true,
    // Nest's own explorer loads from a CDN. The door serves one that works offline.
    graphiql: false,
    introspection: true,
    includeStacktraceInErrorResponses: false,
    stopOnTerminationSignals: false,
    fieldResolverEnhancers: ['filters'],
    context: ({ req, extra }: { req?: CallerRequest; extra?: SocketExtra }) => ({
      caller: extra?.caller ?? req?.caller,
      origin: `http://${(extra?.request ?? req)?.headers.host}`,
    }),
    subscriptions: {
      'graphql-ws': {
        async onConnect({
          connectionParams: params,
          extra,
        }: Context<Record<string, unknown> | undefined, unknown>): Promise<boolean> {
          const socket = extra as SocketExtra;
          const { Authorization, authorization, headers } = params ?? {};
          const nested = headers as Record<string, unknown> | undefined;
          const given =
            Authorization ?? authorization ?? nested?.Authorization ?? socket.request.headers.authorization;
          socket.caller = await tokens.identify(given);
          return socket.caller !== null && socket.caller.role !== 'node';
        },
      },
    },
  };
}

@Module({
  controllers: [
    OperationsController,
    ArtifactsController,
    ReportsController,
    TasksController,
    UploadsController,
    HoldoutsController,
    EnrolmentController,
    NodeWorkController,
    WeightsController,
  ],
  providers: [
    ...[ExperimentsResolver, ResultsResolver, CellResolver, AmendmentsResolver, HoldoutsResolver],
    ...[ArtifactsResolver, NodesResolver, ResultsService, AmendmentsService, HoldoutsService],
    ...[ReviewsResolver, ReviewsService],
    ...[EvaluationsResolver, PlanResolver, PlanService, VerificationService, ReportsService],
    ...[ExperimentsService, SubmissionService, TasksService, NodeWorkService, MembersService, WeightsService],
  ],
})
class AppModule {}

export interface AppParts {
  farm: Farm;
  tokens: Tokens;
  adminToken: string;
  authority: Authority;
  gate: Gate;
  listening: Listening;
}

export async function createApp({
  farm,
  tokens,
  adminToken,
  authority,
  gate,
  listening,
}: AppParts): Promise<NestExpressApplication> {
  const root: DynamicModule = {
    module: AppModule,
    imports: [GraphQLModule.forRoot(graphqlOptions(tokens))],
    providers: [
      { provide: Farm, useValue: farm },
      { provide: Authority, useValue: authority },
      { provide: Gate, useValue: gate },
      { provide: Listening, useValue: listening },
      { provide: ArtifactLinks, useValue: new ArtifactLinks(adminToken) },
    ],
  };
  const app = await NestFactory.create<NestExpressApplication>(root, {
    bodyParser: false,
    logger: ['fatal', 'warn'],
    abortOnError: false,
  });
  app.use(door(tokens));
  app.useBodyParser('json', { limit: MAX_JSON_BYTES });
  app.useGlobalFilters(new ErrorsFilter(farm.log));
  // A large upload over a slow link takes as long as it takes.
  app.getHttpServer().requestTimeout = 0;
  return app;
}
