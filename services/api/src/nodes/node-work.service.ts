import { BadRequestException, ForbiddenException, Injectable, NotFoundException } from '@nestjs/common';
import { artifactKey, taskKey } from '#libs/artifacts';
import {
  admitAttempt,
  type AttemptRecord,
  deliveredAmong,
  findAttempt,
  getExperiment,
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
import { entryOf, type ModelSpec } from '#libs/spec';
import { sha256OfFile } from '#libs/system';
import { Farm } from '../farm.js';

/** What a node may ask for. It sees its own attempts; only a grading node sees hidden tests and workspaces. */
@Injectable()
export class NodeWorkService {
  constructor(private readonly farm: Farm) {}

  async report(node: NodeRecord, { spooled, ...report }: Presence): Promise<PresenceReply> {
    const { ledger, dispatcher } = this.farm;
    await recordPresence(ledger, node.name, report);
    const isNews = !node.online || node.warm?.key !== report.warm?.key;
    if (isNews && node.roles.includes('run')) this.farm.hint(dispatcher.wakeLane(node.name));
    return { delivered: await deliveredAmong(ledger, spooled) };
  }

  async model({ experimentId, model }: ModelRef): Promise<ModelSpec> {
    return entryOf((await getExperiment(this.farm.ledger, experimentId)).spec.models, model);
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

  async storeArtifact(sha256: string, file: string): Promise<void> {
    if ((await sha256OfFile(file)) !== sha256)
      throw new BadRequestException('The upload does not match its checksum');
    await this.farm.store.put(artifactKey(sha256), file);
  }

  private async attempt(id: string): Promise<AttemptRecord> {
    const attempt = await findAttempt(this.farm.ledger, id);
    if (!attempt) throw new NotFoundException(`There is no attempt ${id}`);
    return attempt;
  }
}
