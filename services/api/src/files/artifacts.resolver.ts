import { Context, Parent, ResolveField, Resolver } from '@nestjs/graphql';
import { Artifact } from '../schema/artifact.js';
import { ArtifactLinks } from './artifact-links.js';

@Resolver(() => Artifact)
export class ArtifactsResolver {
  constructor(private readonly links: ArtifactLinks) {}

  @ResolveField(() => String, { description: 'Good for 15 minutes, and needs no token.' })
  url(@Parent() artifact: Artifact, @Context('origin') origin: string): string {
    return this.links.urlOf(origin, artifact);
  }
}
