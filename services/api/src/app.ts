import { type DynamicModule, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { GraphQLModule, GraphQLSchemaHost } from '@nestjs/graphql';
import type { NestExpressApplication } from '@nestjs/platform-express';
import type { GraphQLSchema } from 'graphql';
import type { Server } from 'node:http';
import { type Access, authenticate } from './access/authenticate.js';
import { AccessGuard } from './access/guard.js';
import { SignInController } from './access/sign-in.controller.js';
import { SignIns } from './access/sign-ins.js';
import { Tokens } from './access/tokens.js';
import { TokensResolver } from './access/tokens.resolver.js';
import { ViewerResolver } from './access/viewer.resolver.js';
import { AmendmentsResolver } from './amendments/amendments.resolver.js';
import { AmendmentsService } from './amendments/amendments.service.js';
import { ConsoleController } from './console/console.controller.js';
import { ErrorsFilter } from './errors.filter.js';
import { EvaluationsResolver } from './experiments/evaluations.resolver.js';
import { ExperimentsResolver } from './experiments/experiments.resolver.js';
import { ExperimentsService } from './experiments/experiments.service.js';
import { FactorsResolver } from './experiments/factors.resolver.js';
import { IdsResolver } from './experiments/ids.resolver.js';
import { PlanResolver } from './experiments/plan.resolver.js';
import { PlanService } from './experiments/plan.service.js';
import { SubmissionService } from './experiments/submission.service.js';
import { Backends } from './backends.js';
import { ArtifactLinks } from './files/artifact-links.js';
import { ArtifactsController } from './files/artifacts.controller.js';
import { ArtifactsResolver } from './files/artifacts.resolver.js';
import { UploadsController } from './files/uploads.controller.js';
import { GRAPHQL_OPTIONS, queryLimits } from './graphql-http.js';
import { serveSockets } from './graphql-sockets.js';
import { HoldoutsController } from './holdouts/holdouts.controller.js';
import { HoldoutsResolver } from './holdouts/holdouts.resolver.js';
import { HoldoutsService } from './holdouts/holdouts.service.js';
import { Authority } from './joining/authority.js';
import { Gate } from './joining/gate.js';
import { MembersService } from './joining/members.service.js';
import { jsonBody } from './limits/body.js';
import { RateLimit } from './limits/rate.js';
import { Listening } from './listening.js';
import { ActivityResolver } from './live/activity.resolver.js';
import { OutputRelay } from './live/output-relay.js';
import { OutputResolver } from './live/output.resolver.js';
import { Poller } from './live/poller.js';
import { MetricsService } from './metrics/metrics.service.js';
import { EnrolmentController } from './nodes/enrolment.controller.js';
import { NodeWorkController } from './nodes/node-work.controller.js';
import { NodeWorkService } from './nodes/node-work.service.js';
import { NodesResolver } from './nodes/nodes.resolver.js';
import { EngineShares } from './nodes/engine-shares.js';
import { ReplySpeeds } from './nodes/reply-speeds.js';
import { OperationsController } from './operations.controller.js';
import { ReportsController } from './reports/reports.controller.js';
import { Keeper } from './results/keeper.js';
import { LeaderboardResolver } from './results/leaderboard.resolver.js';
import { CauseResolver, FailuresResolver, TrialPageResolver } from './results/looking.resolver.js';
import { CellResolver, ResultsResolver } from './results/results.resolver.js';
import { StatisticsService } from './results/statistics.service.js';
import { ReviewsResolver } from './reviews/reviews.resolver.js';
import { ReviewsService } from './reviews/reviews.service.js';
import { SpeedResolver } from './speed/speed.resolver.js';
import { SpeedService } from './speed/speed.service.js';
import { TasksController } from './tasks/tasks.controller.js';
import { TasksResolver } from './tasks/tasks.resolver.js';
import { TasksService } from './tasks/tasks.service.js';
import { TranscriptsResolver } from './transcripts/transcripts.resolver.js';
import { HubModelsService } from './weights/hub-models.service.js';
import { ModelsResolver } from './weights/models.resolver.js';
import { PullsService } from './weights/pulls.service.js';
import { FitResolver } from './weights/fit.resolver.js';
import { FitService } from './weights/fit.service.js';
import { WeightsController } from './weights/weights.controller.js';
import { WeightsService } from './weights/weights.service.js';
import { WorkerThread } from './worker-thread.js';
import { WorkspacesResolver } from './workspaces/workspaces.resolver.js';

@Module({
  controllers: [
    OperationsController,
    SignInController,
    ArtifactsController,
    ConsoleController,
    ReportsController,
    TasksController,
    UploadsController,
    HoldoutsController,
    EnrolmentController,
    NodeWorkController,
    WeightsController,
  ],
  providers: [
    ActivityResolver,
    AmendmentsResolver,
    AmendmentsService,
    ArtifactsResolver,
    CauseResolver,
    CellResolver,
    FactorsResolver,
    FailuresResolver,
    IdsResolver,
    TrialPageResolver,
    EvaluationsResolver,
    ExperimentsResolver,
    ExperimentsService,
    FitResolver,
    FitService,
    HoldoutsResolver,
    HoldoutsService,
    Keeper,
    LeaderboardResolver,
    MembersService,
    MetricsService,
    NodeWorkService,
    NodesResolver,
    OutputRelay,
    OutputResolver,
    Poller,
    ReplySpeeds,
    EngineShares,
    PlanResolver,
    TasksResolver,
    PlanService,
    ResultsResolver,
    ReviewsResolver,
    ReviewsService,
    SpeedResolver,
    SpeedService,
    StatisticsService,
    SubmissionService,
    TasksService,
    TokensResolver,
    TranscriptsResolver,
    ViewerResolver,
    WeightsService,
    HubModelsService,
    ModelsResolver,
    PullsService,
    WorkerThread,
    WorkspacesResolver,
  ],
})
class AppModule {}

export interface AppParts {
  backends: Backends;
  access: Access;
  authority: Authority;
  gate: Gate;
  listening: Listening;
}

export async function createApi({ backends, access, authority, gate, listening }: AppParts): Promise<Server> {
  const root: DynamicModule = {
    module: AppModule,
    imports: [GraphQLModule.forRoot(GRAPHQL_OPTIONS)],
    providers: [
      { provide: Backends, useValue: backends },
      { provide: Tokens, useValue: access.tokens },
      { provide: SignIns, useValue: access.signIns },
      { provide: Authority, useValue: authority },
      { provide: Gate, useValue: gate },
      { provide: Listening, useValue: listening },
      { provide: ArtifactLinks, useValue: new ArtifactLinks(backends.settings.TRIALFARM_TOKEN) },
    ],
  };
  const app = await NestFactory.create<NestExpressApplication>(root, {
    bodyParser: false,
    logger: ['fatal', 'warn'],
    abortOnError: false,
  });
  // Hashing a large answer would hold the thread, and no answer is cached by its hash.
  app.set('etag', false);
  const rate = new RateLimit();
  const server = app.getHttpServer();
  const schema = (): GraphQLSchema => app.get(GraphQLSchemaHost).schema;
  app.use(authenticate(access, rate), jsonBody).use('/graphql', queryLimits(schema));
  await app.useGlobalGuards(new AccessGuard()).useGlobalFilters(new ErrorsFilter(backends.log)).init();
  serveSockets(server, schema(), access, rate);
  // A large upload over a slow link takes as long as it takes.
  server.requestTimeout = 0;
  return server;
}
