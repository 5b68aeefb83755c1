import { Injectable } from '@nestjs/common';
import type { GraphQLResolveInfo } from 'graphql';
import { singleFlight } from '#libs/host/system';
import { type ExperimentView, findKeptAnswer, LARGE_FROM_TRIALS, readStamp } from '#libs/store/ledger';
import { Backends } from '../backends.js';
import { revisionOf } from '../experiments/trial-pages.js';
import { readOnce } from '../live/poller.js';
import { readSelection } from '../worker/selection.js';
import { type Input, type Result, WorkerThread } from '../worker-thread.js';
import { Keeper } from './keeper.js';
import { identifyQuestion, isKept } from './kept-questions.js';

type Statistic =
  'matrix' | 'compare' | 'decisions' | 'best' | 'savings' | 'ties' | 'review' | 'verify' | 'failures';

/** These rest on more than the stamp tells of: another experiment, or the artifacts. */
const UNSTAMPED: Statistic[] = ['compare', 'verify'];

@Injectable()
export class StatisticsService {
  private readonly shared = singleFlight<unknown>();

  constructor(
    private readonly backends: Backends,
    private readonly worker: WorkerThread,
    private readonly keeper: Keeper,
  ) {}

  /** Answers one field of an experiment. */
  resolve<Name extends Statistic>(
    name: Name,
    experiment: ExperimentView,
    args: Omit<Input<Name>['query'], 'revision'> & { revision?: number | null },
    info: GraphQLResolveInfo,
  ): Result<Name> {
    const { id, readOnly, planned } = experiment;
    const query = { ...args, revision: revisionOf(experiment, args.revision) };
    const job = { id, readOnly, query, selection: readSelection(info) };
    return readOnce(experiment, JSON.stringify([name, job]), () => {
      if (UNSTAMPED.includes(name)) return this.worker.run(name, job);
      // None of these is slow, and a second thread would take longer to start.
      if (planned < LARGE_FROM_TRIALS) return this.worker.run(name, job, { thread: 'quick' });
      return this.answerLarge(name, experiment, job);
    }) as Result<Name>;
  }

  private async answerLarge(
    name: Statistic,
    experiment: ExperimentView,
    job: Input<Statistic>,
  ): Promise<unknown> {
    const { ledger } = this.backends;
    const { id, finished, revision } = experiment;
    const stamp = await readOnce(experiment, 'stamp', () => readStamp(ledger, experiment));
    if (stamp === null) return this.worker.run(name, job);
    const asked = { name, ...job };
    if (finished && isKept(asked, job.selection, revision)) {
      const kept = await findKeptAnswer(ledger, {
        experimentId: id,
        question: identifyQuestion(asked),
        stamp,
      });
      if (kept) return kept.content;
      this.keeper.request(id, stamp);
    }
    // All viewers of a running experiment ask again at its every score.
    return this.shared(JSON.stringify([asked, stamp]), () => this.worker.run(name, job));
  }
}
