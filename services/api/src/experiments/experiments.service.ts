import { Injectable, NotFoundException } from '@nestjs/common';
import {
  countTrials,
  type ExperimentRecord,
  explainState,
  findExperiment,
  findTrial,
  FIRST_REVISION,
  groupTrials,
  listExperiments,
  listTrials,
  steerExperiment,
  type Steering,
  type TrialResult,
} from '#libs/ledger';
import type { TrialStatus } from '#libs/protocol';
import { InputError } from '#libs/spec';
import { buildMatrix, type Counts, type Matrix } from '#libs/stats';
import { Farm } from '../farm.js';
import { type Page, pageOf } from './paging.js';

export interface MatrixQuery {
  rows: string[];
  columns: string[];
  measure: string | null;
  revision?: number | null;
}

export interface TrialsQuery {
  first: number | null;
  after?: string | null;
  status?: TrialStatus | null;
  revision?: number | null;
}

function revisionOf(asked: number | null | undefined): number {
  if ((asked ?? FIRST_REVISION) !== FIRST_REVISION)
    throw InputError.of('revision', `the newest is ${FIRST_REVISION}`);
  return FIRST_REVISION;
}

/** Postgres refuses a NUL even in a comparison, and no id has one. */
function asId(text: string): string {
  return text.replaceAll('\0', '\x01');
}

@Injectable()
export class ExperimentsService {
  constructor(private readonly farm: Farm) {}

  find(id: string): Promise<ExperimentRecord | null> {
    return findExperiment(this.farm.ledger, { id: asId(id) });
  }

  async get(id: string): Promise<ExperimentRecord> {
    const experiment = await this.find(id);
    if (!experiment) throw new NotFoundException(`There is no experiment "${id}"`);
    return experiment;
  }

  list(first: number | null, after: string | null): Promise<Page<ExperimentRecord>> {
    return pageOf(first ?? 50, (take) => listExperiments(this.farm.ledger, take, after && asId(after)));
  }

  async steer(id: string, steering: Steering): Promise<ExperimentRecord> {
    const experiment = await steerExperiment(this.farm.ledger, (await this.get(id)).id, steering);
    if (!experiment.finished) this.farm.hint(this.farm.dispatcher.wakeExperiment(id));
    return experiment;
  }

  stateReason(experiment: ExperimentRecord): Promise<string | null> {
    return explainState(this.farm.ledger, experiment);
  }

  counts(experiment: ExperimentRecord): Promise<Counts> {
    return countTrials(this.farm.ledger, experiment, FIRST_REVISION);
  }

  async matrix(
    { id, spec }: ExperimentRecord,
    { rows, columns, measure, revision }: MatrixQuery,
  ): Promise<Matrix> {
    if ((measure ?? 'accepted') !== 'accepted')
      throw InputError.of('measure', 'the only measure is "accepted"');
    return buildMatrix(spec, await groupTrials(this.farm.ledger, id, revisionOf(revision)), rows, columns);
  }

  trials(
    { id }: ExperimentRecord,
    { first, after, status, revision }: TrialsQuery,
  ): Promise<Page<TrialResult>> {
    const query = {
      experimentId: id,
      after: after ? asId(after) : null,
      status: status ?? null,
      revision: revisionOf(revision),
    };
    return pageOf(first ?? 100, (take) => listTrials(this.farm.ledger, { ...query, take }));
  }

  trial(id: string, revision: number | null | undefined): Promise<TrialResult | null> {
    return findTrial(this.farm.ledger, asId(id), revisionOf(revision));
  }
}
