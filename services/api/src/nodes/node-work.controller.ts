import {
  Body,
  Controller,
  createParamDecorator,
  type ExecutionContext,
  Get,
  HttpCode,
  Param,
  Post,
  Put,
  Query,
  Req,
  Res,
} from '@nestjs/common';
import type { Request, Response } from 'express';
import { z } from 'zod';
import { artifactKey } from '#libs/store/artifacts';
import {
  findSpeedOrder,
  findToolchainLock,
  FIRST_REVISION,
  listTasksAhead,
  type NodeRecord,
  offerToolchainLock,
} from '#libs/store/ledger';
import {
  type AttemptOrder,
  type GradingOrder,
  type Greeting,
  outputAnswersSchema,
  type OutputQuestion,
  type PacketOrder,
  type PresenceReply,
  type ProbeOrder,
  presenceSchema,
  sha256Schema,
  type SpeedOrder,
  type TaskRef,
  type WarmOrder,
} from '#libs/core/protocol';
import { parseValue } from '#libs/core/spec';
import { Allow } from '../access/guard.js';
import { Backends } from '../backends.js';
import { sendContent, sendObject, storeUpload } from '../files/transfer.js';
import { OutputRelay } from '../live/output-relay.js';
import { NodeWorkService } from './node-work.service.js';

const MAX_ARTIFACT_BYTES = 16 * 1024 ** 3;
const modelRefSchema = z.object({ experimentId: z.string(), model: z.string() });
const probeRefSchema = modelRefSchema.extend({ agent: z.string() });
const position = z.coerce.number().int().min(0);
// Other nodes install what it names.
const lockSchema = z.object({
  key: sha256Schema,
  lock: z
    .string()
    .max(1024 ** 2)
    .regex(/^@EXPLICIT\n(https?:\/\/\S+\n)*$/),
});
const artifactSchema = z.object({ name: z.string(), sha256: sha256Schema, sealed: z.stringbool() });
const weightsRefSchema = z.object({ hash: sha256Schema, index: position, from: position });

const CallingNode = createParamDecorator(
  (_: unknown, context: ExecutionContext) =>
    context.switchToHttp().getRequest<{ caller: { node: NodeRecord } }>().caller.node,
);

@Controller('node')
@Allow('nodes')
export class NodeWorkController {
  constructor(
    private readonly work: NodeWorkService,
    private readonly backends: Backends,
    private readonly relay: OutputRelay,
  ) {}

  @Get('greeting')
  greet(@CallingNode() node: NodeRecord): Greeting {
    const { dispatcher, store } = this.backends;
    const historySecret = store.vault.deriveNodeSecret(node.name);
    return { clockMs: Date.now(), temporalNamespace: dispatcher.namespace, historySecret };
  }

  @Post('presence')
  @HttpCode(200)
  report(@CallingNode() node: NodeRecord, @Body() body: unknown): Promise<PresenceReply> {
    return this.work.report(node, parseValue(presenceSchema, body, 'presence'));
  }

  @Post('output')
  @HttpCode(200)
  exchangeOutput(
    @CallingNode() node: NodeRecord,
    @Body() body: unknown,
  ): { questions: OutputQuestion[] | null } {
    return { questions: this.relay.exchange(node.name, parseValue(outputAnswersSchema, body, 'output')) };
  }

  @Get('model')
  async model(
    @CallingNode() node: NodeRecord,
    @Query() query: unknown,
  ): Promise<{ order: WarmOrder | null }> {
    return { order: await this.work.warmOrder(node, parseValue(modelRefSchema, query, 'query')) };
  }

  @Get('speed')
  async speedOrder(
    @CallingNode() node: NodeRecord,
    @Query('jobId') jobId: unknown,
  ): Promise<{ order: SpeedOrder | null }> {
    const id = parseValue(z.string(), jobId, 'jobId');
    return { order: await findSpeedOrder(this.backends.ledger, node.name, id) };
  }

  @Get('weights/:hash/:index')
  async readWeights(
    @CallingNode() node: NodeRecord,
    @Req() { params, query }: Request,
    @Res() response: Response,
  ): Promise<void> {
    const { hash, index, from } = parseValue(weightsRefSchema, { ...query, ...params }, 'weights');
    await sendContent(await this.work.readWeights(node, hash, index, from), response);
  }

  @Get('attempts/:id')
  order(@CallingNode() node: NodeRecord, @Param('id') id: string): Promise<AttemptOrder> {
    return this.work.order(node, id);
  }

  @Post('attempts/:id/start')
  @HttpCode(200)
  admit(@CallingNode() node: NodeRecord, @Param('id') id: string): Promise<{ admitted: boolean }> {
    return this.work.admit(node, id);
  }

  @Get('probe')
  probeOrder(@CallingNode() node: NodeRecord, @Query() query: unknown): Promise<ProbeOrder> {
    return this.work.probeOrder(node, parseValue(probeRefSchema, query, 'query'));
  }

  @Get('attempts/:id/grading')
  gradingOrder(
    @CallingNode() node: NodeRecord,
    @Param('id') id: string,
    @Query('revision') revision: unknown,
  ): Promise<GradingOrder> {
    return this.work.gradingOrder(
      node,
      id,
      parseValue(position.default(FIRST_REVISION), revision, 'revision'),
    );
  }

  @Get('packets/:id')
  packetOrder(@CallingNode() node: NodeRecord, @Param('id') id: string): Promise<PacketOrder> {
    return this.work.packetOrder(node, id);
  }

  @Get('attempts/:id/packet')
  async packet(
    @CallingNode() node: NodeRecord,
    @Param('id') id: string,
    @Res() response: Response,
  ): Promise<void> {
    await sendObject(this.backends.store, await this.work.packetKey(node, id), 'packet', response);
  }

  @Get('tasks-ahead')
  listTasksAhead(@CallingNode() node: NodeRecord): Promise<TaskRef[]> {
    return listTasksAhead(this.backends.ledger, node);
  }

  @Get('tasks/:hash/whole')
  async wholeTask(
    @CallingNode() node: NodeRecord,
    @Param('hash') hash: string,
    @Res() response: Response,
  ): Promise<void> {
    await sendObject(this.backends.store, await this.work.wholeTaskKey(node, hash), 'task', response);
  }

  @Get('tasks/:hash/given')
  async taskAhead(
    @CallingNode() node: NodeRecord,
    @Param('hash') hash: string,
    @Res() response: Response,
  ): Promise<void> {
    await sendObject(this.backends.store, await this.work.taskAheadKey(node, hash), 'task', response);
  }

  @Get('attempts/:id/task/:part')
  async task(
    @CallingNode() node: NodeRecord,
    @Param('id') id: string,
    @Param('part') part: string,
    @Res() response: Response,
  ): Promise<void> {
    const key = await this.work.taskKey(node, id, parseValue(z.enum(['given', 'solution']), part, 'part'));
    await sendObject(this.backends.store, key, 'task', response);
  }

  @Get('attempts/:id/evidence/:name')
  async evidence(
    @CallingNode() node: NodeRecord,
    @Param('id') id: string,
    @Param('name') name: string,
    @Res() response: Response,
  ): Promise<void> {
    await sendObject(this.backends.store, await this.work.evidenceKey(node, id, name), name, response);
  }

  @Get('uploads/:sha256')
  async agentFiles(
    @CallingNode() node: NodeRecord,
    @Param('sha256') sha256: string,
    @Res() response: Response,
  ): Promise<void> {
    const key = await this.work.agentFilesKey(node, parseValue(sha256Schema, sha256, 'sha256'));
    await sendObject(this.backends.store, key, "upload of the agent's files", response);
  }

  @Get('locks/:key')
  async findLock(
    @CallingNode() node: NodeRecord,
    @Param('key') key: string,
  ): Promise<{ lock: string | null }> {
    await this.work.requireWork(node, 'a toolchain');
    return { lock: await findToolchainLock(this.backends.ledger, parseValue(sha256Schema, key, 'key')) };
  }

  @Put('locks/:key')
  async offerLock(
    @CallingNode() node: NodeRecord,
    @Param('key') key: string,
    @Body('lock') lock: unknown,
  ): Promise<{ lock: string }> {
    await this.work.requireWork(node, 'a toolchain');
    const offer = parseValue(lockSchema, { key, lock }, 'lock');
    return { lock: await offerToolchainLock(this.backends.ledger, offer.key, offer.lock) };
  }

  @Put('artifacts/:sha256')
  async upload(@CallingNode() node: NodeRecord, @Req() request: Request): Promise<object> {
    await this.work.requireWork(node, 'an artifact stored');
    const artifact = parseValue(artifactSchema, { ...request.query, ...request.params }, 'artifact');
    return storeUpload(this.backends.store, request, {
      key: artifactKey(artifact),
      sha256: artifact.sha256,
      maxBytes: MAX_ARTIFACT_BYTES,
    });
  }
}
