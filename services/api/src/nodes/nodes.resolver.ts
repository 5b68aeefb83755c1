import { UseGuards } from '@nestjs/common';
import { Args, Mutation, Parent, Query, ResolveField, Resolver } from '@nestjs/graphql';
import { listNodes, LOADS_LISTED, loadsOf, type NodeRecord } from '#libs/ledger';
import { AdminGuard } from '../access/admin.guard.js';
import { Farm } from '../farm.js';
import { MembersService } from '../joining/members.service.js';
import { ModelLoad, Node } from '../schema/node.js';

const NameArg = (): ParameterDecorator => Args('name', { type: () => String });

@Resolver(() => Node)
export class NodesResolver {
  constructor(
    private readonly farm: Farm,
    private readonly members: MembersService,
  ) {}

  @Query(() => [Node])
  nodes(): Promise<Node[]> {
    return listNodes(this.farm.ledger);
  }

  @Mutation(() => Node, { description: 'Lets its running attempts finish, and starts no more.' })
  @UseGuards(AdminGuard)
  drainNode(@NameArg() name: string): Promise<Node> {
    return this.members.drain(name, true);
  }

  @Mutation(() => Node, { description: 'Ends a drain.' })
  @UseGuards(AdminGuard)
  resumeNode(@NameArg() name: string): Promise<Node> {
    return this.members.drain(name, false);
  }

  @Mutation(() => Node, { description: 'Voids its join file, and closes its connections.' })
  @UseGuards(AdminGuard)
  revokeNode(@NameArg() name: string): Promise<Node> {
    return this.members.revoke(name);
  }

  @ResolveField(() => [String], { description: 'Model ids.' })
  warmModels(@Parent() { online, warm }: NodeRecord): string[] {
    return online && warm ? warm.ids : [];
  }

  @ResolveField(() => [ModelLoad], { description: `The last ${LOADS_LISTED}, newest first.` })
  loads(@Parent() { name }: NodeRecord): Promise<ModelLoad[]> {
    return loadsOf(this.farm.ledger, name);
  }
}
