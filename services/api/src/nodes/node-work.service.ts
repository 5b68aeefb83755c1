import { ConflictException, ForbiddenException, Injectable, NotFoundException } from '@nestjs/common';
import { artifactKey, taskKey, uploadKey } from '#libs/store/artifacts';
import {
  admitAttempt,
  artifactsOf,
  type AttemptRecord,
  findClaimedModel,
  findAttempt,
  findGradingOrder,
  findPacketOrder,
  findTask,
  hasWork,
  isAttemptBeingGraded,
  isPacketUnmade,
  isTaskBeingGraded,
  listOpenExperiments,
  listOwnExperiments,
  listOwnTasks,
  needsUpload,
  needsWeights,
  type NodeRecord,
  recordPresence,
} from '#libs/store/ledger';
import {
  type AttemptOrder,
  type GradingOrder,
  type ModelRef,
  type PacketOrder,
  type Presence,
  type PresenceReply,
  type ProbeOrder,
  type TaskPart,
  type WarmOrder,
} from '#libs/core/protocol';
import { named, resolveModel } from '#libs/core/spec';
import { Backends } from '../backends.js';
import type { Content } from '../files/transfer.js';
import { OutputRelay } from '../live/output-relay.js';
import { EngineShares } from './engine-shares.js';
import { WeightsService } from '../weights/weights.service.js';
import { ReplySpeeds } from './reply-speeds.js';
import { readSamples } from './samples.js';

function requireGradeRole({ name, roles }: NodeRecord): void {
  if (!roles.includes('grade')) throw new ForbiddenException(`Node ${name} does not have the grade role`);
}

/** It is the same for what does not exist, so that a node learns nothing by asking. */
function buildRefusal({ name }: NodeRecord, what: string): ForbiddenException {
  return new ForbiddenException(`Node ${name} has no work that needs ${what}`);
}

/** A node gets what its own work needs. Only a grading node sees hidden tests and workspaces, while they are graded. */
@Injectable()
export class NodeWorkService {
  constructor(
    private readonly backends: Backends,
    private readonly relay: OutputRelay,
    private readonly speeds: ReplySpeeds,
    private readonly shares: EngineShares,
    private readonly weights: WeightsService,
  ) {}

  async report(node: NodeRecord, presence: Presence): Promise<PresenceReply> {
    const { ledger, dispatcher } = this.backends;
    if (node.online && node.instance !== presence.instance)
      throw new ConflictException(
        `Another machine is working as node ${node.name}. Each needs a join file of its own.`,
      );
    const { delivered, keptCount, superseded, returned } = await recordPresence(ledger, node, presence);
    this.speeds.note(node, presence);
    this.shares.note(node.name, presence.engineMs);

    const isNews =
      !node.online ||
      node.warm?.key !== presence.warm?.key ||
      (node.paused !== null && presence.paused === null);
    if (isNews && presence.roles.includes('run')) this.backends.hint(dispatcher.wakeLane(node.name));
    if (!node.online || node.paused !== presence.paused) {
      for (const { id, state } of await listOpenExperiments(ledger))
        if (state === 'PREFLIGHT') this.backends.hint(dispatcher.wakeExperiment(id));
    }
    for (const trial of returned) {
      this.backends.hint(dispatcher.wakeTrial(trial));
      this.backends.hint(dispatcher.wakeExperiment(trial.experimentId));
    }
    for (const { trialId, ...attempt } of superseded)
      this.backends.hint(dispatcher.startSalvage(trialId, attempt));
    return {
      delivered,
      keptCount,
      drained: node.drained,
      watched: this.relay.isWatched(node.name),
      upcoming: node.upcoming,
    };
  }

  async warmOrder(node: NodeRecord, ref: ModelRef): Promise<WarmOrder | null> {
    const model = await findClaimedModel(this.backends.ledger, node.name, ref);
    return model && { model, samples: await readSamples(this.backends, ref, node.name) };
  }

  async order(node: NodeRecord, attemptId: string): Promise<AttemptOrder> {
    const attempt = await this.attempt(attemptId);
    if (attempt.node !== node.name) throw new ForbiddenException('That attempt belongs to another node');
    return attempt.order;
  }

  async admit(node: NodeRecord, attemptId: string): Promise<{ admitted: boolean }> {
    const admitted = await admitAttempt(this.backends.ledger, attemptId, node.name);
    // Says why, if the attempt is not this node's.
    if (!admitted) await this.order(node, attemptId);
    return { admitted };
  }

  async probeOrder(
    node: NodeRecord,
    { experimentId, model, agent }: ModelRef & { agent: string },
  ): Promise<ProbeOrder> {
    const spec = (await listOwnExperiments(this.backends.ledger, node)).find(
      ({ id }) => id === experimentId,
    )?.spec;
    if (!spec || !Object.hasOwn(spec.models, model) || !Object.hasOwn(spec.agents, agent))
      throw buildRefusal(node, 'that arm');
    return { model: resolveModel(spec, model, null), agent: named(spec.agents, agent), limits: spec.limits };
  }

  async gradingOrder(node: NodeRecord, attemptId: string, revision: number): Promise<GradingOrder> {
    await this.requireGrading(node, attemptId);
    const order = await findGradingOrder(this.backends.ledger, attemptId, revision);
    if (!order) throw new NotFoundException('That attempt has no stored evidence');
    return order;
  }

  async packetOrder(node: NodeRecord, packetId: string): Promise<PacketOrder> {
    requireGradeRole(node);
    const { ledger } = this.backends;
    const order = (await isPacketUnmade(ledger, packetId)) && (await findPacketOrder(ledger, packetId));
    if (!order) throw buildRefusal(node, 'that packet');
    return order;
  }

  async packetKey(node: NodeRecord, attemptId: string): Promise<string> {
    const { review } = await this.order(node, attemptId);
    if (!review) throw new NotFoundException('That attempt is no review');
    return artifactKey(review.packet);
  }

  async evidenceKey(node: NodeRecord, attemptId: string, name: string): Promise<string> {
    await this.requireGrading(node, attemptId);
    const artifact = (await artifactsOf(this.backends.ledger, attemptId)).find((one) => one.name === name);
    if (!artifact) throw new NotFoundException(`That attempt has no ${name}`);
    return artifactKey(artifact);
  }

  async wholeTaskKey(node: NodeRecord, hash: string): Promise<string> {
    requireGradeRole(node);
    const { ledger } = this.backends;
    const version = (await isTaskBeingGraded(ledger, hash)) && (await findTask(ledger, hash));
    if (!version) throw buildRefusal(node, 'that task');
    return taskKey({ hash, sealed: version.summary.sealedIn !== null }, 'whole');
  }

  /** What an agent will see of a task anyway. */
  async taskAheadKey(node: NodeRecord, hash: string): Promise<string> {
    const task = (await listOwnTasks(this.backends.ledger, node)).find((one) => one.hash === hash);
    if (!task) throw new ForbiddenException(`Node ${node.name} has no trial of that task ahead`);
    return taskKey(task, 'given');
  }

  async taskKey(node: NodeRecord, attemptId: string, part: Exclude<TaskPart, 'whole'>): Promise<string> {
    const { agent, task } = await this.order(node, attemptId);
    if (part === 'solution' && agent.kind !== 'reference')
      throw new ForbiddenException('Only the reference agent gets the solution');
    return taskKey(task, part);
  }

  async agentFilesKey(node: NodeRecord, sha256: string): Promise<string> {
    if (!(await needsUpload(this.backends.ledger, node, sha256))) throw buildRefusal(node, 'that upload');
    return uploadKey(sha256);
  }

  async readWeights(node: NodeRecord, hash: string, index: number, fromByte: number): Promise<Content> {
    if (!this.weights.isLent(node.name, hash) && !(await needsWeights(this.backends.ledger, node, hash)))
      throw buildRefusal(node, 'those weights');
    return this.weights.read(hash, index, fromByte);
  }

  /** For what belongs to no one piece of work: artifacts are stored by their checksums, and locks by their packages. */
  async requireWork(node: NodeRecord, what: string): Promise<void> {
    if (!(await hasWork(this.backends.ledger, node))) throw buildRefusal(node, what);
  }

  private async requireGrading(node: NodeRecord, attemptId: string): Promise<void> {
    requireGradeRole(node);
    if (!(await isAttemptBeingGraded(this.backends.ledger, attemptId)))
      throw buildRefusal(node, 'that attempt');
  }

  private async attempt(id: string): Promise<AttemptRecord> {
    const attempt = await findAttempt(this.backends.ledger, id);
    if (!attempt) throw new NotFoundException(`There is no attempt ${id}`);
    return attempt;
  }
}
