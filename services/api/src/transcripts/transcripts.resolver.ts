import { Args, Query, Resolver } from '@nestjs/graphql';
import { ARTIFACT } from '#libs/core/protocol';
import { InputError } from '#libs/core/spec';
import { findShownAttempt } from '#libs/store/ledger';
import { Allow, IsReadOnly } from '../access/guard.js';
import { Backends } from '../backends.js';
import { ExperimentsService } from '../experiments/experiments.service.js';
import { asId } from '../experiments/trial-pages.js';
import { SearchArgs, Transcript, TranscriptArgs, TranscriptSearch } from '../schema/transcript.js';
import { WorkerThread } from '../worker-thread.js';
import { explainNoArtifacts } from './withheld.js';

const MAX_TURNS_IN_A_PAGE = 100;

/** Its letter case does not matter where only one name fits. */
function pickName(factor: string, given: string | null | undefined, names: string[] | null): string | null {
  if (!given) return null;
  if (!names || names.includes(given)) return asId(given);
  const [only, other] = names.filter((name) => name.toLowerCase() === given.toLowerCase());
  if (only && !other) return only;
  throw InputError.of(factor, `the experiment has no ${factor} "${given}"; it has ${names.join(', ')}`);
}

@Resolver()
@Allow('users')
export class TranscriptsResolver {
  constructor(
    private readonly backends: Backends,
    private readonly experiments: ExperimentsService,
    private readonly worker: WorkerThread,
  ) {}

  @Query(() => Transcript, {
    nullable: true,
    description: "A page of an ended attempt's conversation. Null if there is no such attempt.",
  })
  async transcript(
    @IsReadOnly() readOnly: boolean,
    @Args() args: TranscriptArgs,
  ): Promise<Transcript | null> {
    const first = args.first ?? 20;
    if (first < 0 || first > MAX_TURNS_IN_A_PAGE)
      throw InputError.of('first', `must be from 0 to ${MAX_TURNS_IN_A_PAGE}`);
    if (!/^\d{0,9}$/.test(args.after ?? '')) throw InputError.of('after', "is not a turn's number");
    const shown = await findShownAttempt(this.backends.ledger, asId(args.attemptId), readOnly);
    if (!shown) return null;

    const { artifacts } = shown.attempt;
    const wire = artifacts.find(({ name }) => name === ARTIFACT.wire);
    const after = Number(args.after ?? 0);
    const { turns, outline, writes } = wire
      ? await this.worker.run('transcript', { wire, first, after })
      : { turns: [], outline: [], writes: [] };
    const last = turns.at(-1)?.number;
    return {
      unavailable: artifacts.length === 0 ? explainNoArtifacts(shown) : null,
      totalTurns: outline.length,
      outline,
      writes,
      turns,
      pageInfo: {
        hasNextPage: (outline.at(-1)?.number ?? 0) > (last ?? after),
        endCursor: last?.toString() ?? null,
      },
    };
  }

  @Query(() => TranscriptSearch, {
    description:
      'The lines of stored transcripts that match. A page ends after about half a second, so it may be empty and have a next.',
  })
  async searchTranscripts(
    @IsReadOnly() readOnly: boolean,
    @Args() args: SearchArgs,
  ): Promise<TranscriptSearch> {
    const experiment = args.experimentId ? await this.experiments.get(args.experimentId, readOnly) : null;
    const scope = {
      experimentId: experiment?.id ?? null,
      model: pickName('model', args.model, experiment && Object.keys(experiment.spec.models)),
      agent: pickName('agent', args.agent, experiment && Object.keys(experiment.spec.agents)),
    };
    return this.worker.run('searchTranscripts', { args, scope, readOnly });
  }
}
