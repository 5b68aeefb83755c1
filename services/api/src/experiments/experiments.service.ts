import { Injectable, NotFoundException } from '@nestjs/common';
import {
  cancelArms,
  countTrials,
  type ExperimentFilter,
  type ExperimentView,
  explainState,
  findExperiment,
  findTrial,
  listPreflight,
  listOpenRounds,
  type PreflightRecord,
  searchExperiments,
  steerExperiment,
  type Steering,
} from '#libs/store/ledger';
import type { TrialResult } from '#libs/core/protocol';
import { type Arm, ARM_FACTORS, InputError } from '#libs/core/spec';
import type { Counts } from '#libs/analysis/stats';
import { Backends } from '../backends.js';
import { Poller, readOnce } from '../live/poller.js';
import { parseFilter } from './given-spec.js';
import { type Page, readPage } from './paging.js';
import { asId, readTrialPage, revisionOf, type TrialsQuery } from './trial-pages.js';

@Injectable()
export class ExperimentsService {
  constructor(
    private readonly backends: Backends,
    private readonly poller: Poller,
  ) {}

  async find(id: string, readOnly: boolean): Promise<ExperimentView | null> {
    const experiment = await findExperiment(this.backends.ledger, { id: asId(id) });
    return experiment && { ...experiment, readOnly };
  }

  /** At the next look that all its viewers share. */
  poll(id: string, readOnly: boolean): Promise<ExperimentView | null> {
    return this.poller.next(`experiment ${readOnly} ${id}`, () => this.find(id, readOnly));
  }

  async get(id: string, readOnly: boolean): Promise<ExperimentView> {
    const experiment = await this.find(id, readOnly);
    if (!experiment) throw new NotFoundException(`There is no experiment "${id}"`);
    return experiment;
  }

  async list(
    first: number | null,
    after: string | null,
    readOnly: boolean,
    { state, search, model, agent }: ExperimentFilter = {},
  ): Promise<Page<ExperimentView>> {
    const filter = {
      state,
      search: search && asId(search),
      model: model && asId(model),
      agent: agent && asId(agent),
    };
    const page = await readPage(first ?? 50, (take) =>
      searchExperiments(this.backends.ledger, filter, take, after && asId(after)),
    );
    return { ...page, nodes: page.nodes.map((experiment) => ({ ...experiment, readOnly })) };
  }

  async steer(id: string, steering: Steering): Promise<ExperimentView> {
    const experiment = await steerExperiment(this.backends.ledger, (await this.get(id, false)).id, steering);
    const { ledger, dispatcher } = this.backends;
    for (const open of [...(experiment.finished ? [] : [id]), ...(await listOpenRounds(ledger, id))])
      this.backends.hint(dispatcher.wakeExperiment(open));
    if (experiment.reviews.some(({ finished }) => !finished)) this.backends.hint(dispatcher.wakeReview(id));
    return { ...experiment, readOnly: false };
  }

  async cancelArms(id: string, given: object): Promise<Arm[]> {
    const filter = parseFilter(given, 'arms');
    if (
      ARM_FACTORS.every((factor) => filter[factor] === undefined) &&
      Object.keys(filter.labels).length === 0
    )
      throw InputError.of(
        'arms',
        'name a model, an agent, a variant or a label, or cancel the whole experiment',
      );
    const arms = await cancelArms(this.backends.ledger, (await this.get(id, false)).id, filter);
    this.backends.hint(this.backends.dispatcher.wakeExperiment(id));
    return arms;
  }

  stateReason(experiment: ExperimentView): Promise<string | null> {
    return readOnce(experiment, 'stateReason', () => explainState(this.backends.ledger, experiment));
  }

  counts(experiment: ExperimentView, revision?: number | null): Promise<Counts> {
    const counted = revisionOf(experiment, revision);
    return readOnce(experiment, `counts ${counted}`, () =>
      countTrials(this.backends.ledger, experiment, counted),
    );
  }

  preflight(experiment: ExperimentView): Promise<PreflightRecord[]> {
    return readOnce(experiment, 'preflight', () => listPreflight(this.backends.ledger, experiment));
  }

  trials(experiment: ExperimentView, query: TrialsQuery): Promise<Page<TrialResult>> {
    const { ledger, scan } = this.backends;
    return readOnce(experiment, `trials ${JSON.stringify(query)}`, async () => {
      const page = await scan(() => readTrialPage(ledger, experiment, query));
      return { ...page, count: () => scan(() => page.count()) };
    });
  }

  /** A trial's id begins with its experiment's. */
  async trial(
    id: string,
    revision: number | null | undefined,
    readOnly: boolean,
  ): Promise<TrialResult | null> {
    const experiment = await this.find(id.split('/')[0] ?? '', readOnly);
    return (
      experiment && findTrial(this.backends.ledger, experiment, asId(id), revisionOf(experiment, revision))
    );
  }
}
