import { Query, Resolver } from '@nestjs/graphql';
import { listNodes } from '#libs/ledger';
import { Farm } from '../farm.js';
import { Node } from '../schema/node.js';

@Resolver(() => Node)
export class NodesResolver {
  constructor(private readonly farm: Farm) {}

  @Query(() => [Node])
  async nodes(): Promise<Node[]> {
    const nodes = await listNodes(this.farm.ledger);
    return nodes.map((node) => ({ ...node, warmModels: node.online && node.warm ? [node.warm.id] : [] }));
  }
}
