import { Injectable, NotFoundException } from '@nestjs/common';
import {
  countTrials,
  type ExperimentRecord,
  explainState,
  findExperiment,
  findTrial,
  FIRST_REVISION,
  listExperiments,
  listPreflight,
  type PreflightRecord,
  listTrials,
  openRoundsOf,
  steerExperiment,
  type Steering,
} from '#libs/ledger';
import type { TrialResult, TrialStatus } from '#libs/protocol';
import { InputError } from '#libs/spec';
import type { Counts } from '#libs/stats';
import { Farm } from '../farm.js';
import { type Page, pageOf } from './paging.js';

export interface TrialsQuery {
  first: number | null;
  after?: string | null;
  status?: TrialStatus | null;
  revision?: number | null;
}

export function revisionOf({ revision: newest }: ExperimentRecord, asked: number | null | undefined): number {
  const revision = asked ?? newest;
  if (revision < FIRST_REVISION || revision > newest)
    throw InputError.of('revision', `the newest is ${newest}`);
  return revision;
}

/** Postgres refuses a NUL even in a comparison, and no id has one. */
function asId(text: string): string {
  return text.replaceAll('\0', '\x01');
}

@Injectable()
export class ExperimentsService {
  constructor(private readonly farm: Farm) {}

  async find(id: string, forViewer: boolean = false): Promise<ExperimentRecord | null> {
    const experiment = await findExperiment(this.farm.ledger, { id: asId(id) });
    return experiment && { ...experiment, forViewer };
  }

  async get(id: string, forViewer: boolean = false): Promise<ExperimentRecord> {
    const experiment = await this.find(id, forViewer);
    if (!experiment) throw new NotFoundException(`There is no experiment "${id}"`);
    return experiment;
  }

  async list(
    first: number | null,
    after: string | null,
    forViewer: boolean,
  ): Promise<Page<ExperimentRecord>> {
    const page = await pageOf(first ?? 50, (take) =>
      listExperiments(this.farm.ledger, take, after && asId(after)),
    );
    return { ...page, nodes: page.nodes.map((experiment) => ({ ...experiment, forViewer })) };
  }

  async steer(id: string, steering: Steering): Promise<ExperimentRecord> {
    const experiment = await steerExperiment(this.farm.ledger, (await this.get(id)).id, steering);
    const { ledger, dispatcher } = this.farm;
    for (const open of [...(experiment.finished ? [] : [id]), ...(await openRoundsOf(ledger, id))])
      this.farm.hint(dispatcher.wakeExperiment(open));
    if (experiment.reviews.some(({ finished }) => !finished)) this.farm.hint(dispatcher.wakeReview(id));
    return experiment;
  }

  stateReason(experiment: ExperimentRecord): Promise<string | null> {
    return explainState(this.farm.ledger, experiment);
  }

  counts(experiment: ExperimentRecord, revision?: number | null): Promise<Counts> {
    return countTrials(this.farm.ledger, experiment, revisionOf(experiment, revision));
  }

  preflight(experiment: ExperimentRecord): Promise<PreflightRecord[]> {
    return listPreflight(this.farm.ledger, experiment);
  }

  trials(
    experiment: ExperimentRecord,
    { first, after, status, revision }: TrialsQuery,
  ): Promise<Page<TrialResult>> {
    const query = {
      after: after ? asId(after) : null,
      status: status ?? null,
      revision: revisionOf(experiment, revision),
    };
    return pageOf(first ?? 100, (take) => listTrials(this.farm.ledger, experiment, { ...query, take }));
  }

  /** A trial's id begins with its experiment's. */
  async trial(
    id: string,
    revision: number | null | undefined,
    forViewer: boolean,
  ): Promise<TrialResult | null> {
    const experiment = await this.find(id.split('/')[0] ?? '', forViewer);
    return experiment && findTrial(this.farm.ledger, experiment, asId(id), revisionOf(experiment, revision));
  }
}
