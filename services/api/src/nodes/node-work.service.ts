import { ConflictException, ForbiddenException, Injectable, NotFoundException } from '@nestjs/common';
import { taskKey } from '#libs/artifacts';
import {
  admitAttempt,
  type AttemptRecord,
  claimedModel,
  findAttempt,
  type NodeRecord,
  recordPresence,
} from '#libs/ledger';
import {
  ARTIFACT,
  type AttemptOrder,
  type GradingOrder,
  type ModelRef,
  type Presence,
  type PresenceReply,
  type TaskPart,
} from '#libs/protocol';
import type { ArmModel } from '#libs/spec';
import { Farm } from '../farm.js';

/** What a node may ask for. It sees its own attempts; only a grading node sees hidden tests and workspaces. */
@Injectable()
export class NodeWorkService {
  constructor(private readonly farm: Farm) {}

  async report(node: NodeRecord, presence: Presence): Promise<PresenceReply> {
    const { ledger, dispatcher } = this.farm;
    if (node.online && node.instance !== presence.instance)
      throw new ConflictException(
        `Another machine is working as node ${node.name}. Each needs a join file of its own.`,
      );
    const { delivered, superseded, returned } = await recordPresence(ledger, node, presence);

    const isNews =
      !node.online ||
      node.warm?.key !== presence.warm?.key ||
      (node.paused !== null && presence.paused === null);
    if (isNews && presence.roles.includes('run')) this.farm.hint(dispatcher.wakeLane(node.name));
    for (const trial of returned) {
      this.farm.hint(dispatcher.wakeTrial(trial));
      this.farm.hint(dispatcher.wakeExperiment(trial.experimentId));
    }
    for (const { trialId, ...attempt } of superseded)
      this.farm.hint(dispatcher.startSalvage(trialId, attempt));
    return { delivered, drained: node.drained, upcoming: node.upcoming };
  }

  model(node: NodeRecord, model: ModelRef): Promise<ArmModel | null> {
    return claimedModel(this.farm.ledger, node.name, model);
  }

  async order(node: NodeRecord, attemptId: string): Promise<AttemptOrder> {
    const attempt = await this.attempt(attemptId);
    if (attempt.node !== node.name) throw new ForbiddenException('That attempt belongs to another node');
    return attempt.order;
  }

  async admit(node: NodeRecord, attemptId: string): Promise<{ admitted: boolean }> {
    await this.order(node, attemptId);
    return { admitted: await admitAttempt(this.farm.ledger, attemptId) };
  }

  async gradingOrder(node: NodeRecord, attemptId: string): Promise<GradingOrder> {
    if (!node.roles.includes('grade'))
      throw new ForbiddenException(`Node ${node.name} does not have the grade role`);
    const { order, evidence } = await this.attempt(attemptId);
    const workspace = evidence.find(({ name }) => name === ARTIFACT.workspace);
    if (!workspace) throw new NotFoundException('That attempt has no stored workspace');
    return { taskHash: order.taskHash, workspaceSha256: workspace.sha256 };
  }

  async taskKey(node: NodeRecord, attemptId: string, part: TaskPart): Promise<string> {
    if (part === 'whole') return taskKey((await this.gradingOrder(node, attemptId)).taskHash, part);
    const { agent, taskHash } = await this.order(node, attemptId);
    if (part === 'solution' && agent.kind !== 'reference')
      throw new ForbiddenException('Only the reference agent gets the solution');
    return taskKey(taskHash, part);
  }

  private async attempt(id: string): Promise<AttemptRecord> {
    const attempt = await findAttempt(this.farm.ledger, id);
    if (!attempt) throw new NotFoundException(`There is no attempt ${id}`);
    return attempt;
  }
}
