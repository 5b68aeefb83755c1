import { BadRequestException, Injectable, NotFoundException } from '@nestjs/common';
import { drainNode, enrolNode, findNode, type NodeRecord, openExperiments, revokeNode } from '#libs/ledger';
import type { Enrolment, Invitation, JoinFile } from '#libs/protocol';
import { nodeName } from '#libs/spec';
import { reachableAddresses } from '#libs/system';
import { Farm } from '../farm.js';
import { Listening } from '../listening.js';
import { Authority, certificateHash } from './authority.js';
import { Gate } from './gate.js';

/** Who works for the farm. */
@Injectable()
export class MembersService {
  constructor(
    private readonly farm: Farm,
    private readonly authority: Authority,
    private readonly gate: Gate,
    private readonly listening: Listening,
  ) {}

  enrol(enrolment: Enrolment): Promise<string> {
    return enrolNode(this.farm.ledger, enrolment, null);
  }

  async invite({ host, ...enrolment }: Invitation): Promise<JoinFile> {
    const tls = await this.authority.forNode(enrolment.name);
    const token = await enrolNode(this.farm.ledger, enrolment, certificateHash(tls.cert));
    const hosts = host ? [host] : reachableAddresses(this.listening.host);
    return { ...enrolment, hosts, port: this.listening.gatePort, token, tls };
  }

  async drain(name: string, drained: boolean): Promise<NodeRecord> {
    await drainNode(this.farm.ledger, (await this.get(name)).name, drained);
    return this.changed(name);
  }

  async revoke(name: string): Promise<NodeRecord> {
    const { online, joined } = await this.get(name);
    if (online && !joined)
      throw new BadRequestException(
        `Node ${name} runs in the farm's own home, and would enrol itself again. Stop it first, or drain it.`,
      );
    await revokeNode(this.farm.ledger, name);
    await this.gate.review();
    return this.changed(name);
  }

  private async get(name: string): Promise<NodeRecord> {
    const node = nodeName.safeParse(name).success ? await findNode(this.farm.ledger, name) : null;
    if (!node) throw new NotFoundException(`There is no node "${name}"`);
    return node;
  }

  /** Each experiment then takes back what the node holds, and wakes the lanes that can work. */
  private async changed(name: string): Promise<NodeRecord> {
    const { ledger, dispatcher } = this.farm;
    for (const { id } of await openExperiments(ledger)) this.farm.hint(dispatcher.wakeExperiment(id));
    return this.get(name);
  }
}
