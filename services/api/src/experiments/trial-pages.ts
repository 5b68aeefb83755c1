import type { TrialResult, TrialStatus } from '#libs/core/protocol';
import { InputError } from '#libs/core/spec';
import {
  countMatchingTrials,
  type ExperimentRecord,
  type ExperimentView,
  FIRST_REVISION,
  type Ledger,
  listTrials,
} from '#libs/store/ledger';
import { type Page, readPage } from './paging.js';
import { type GivenNames, narrowByLevels, parseWhere, resolveNames } from './trial-filter.js';

export interface CountedPage extends Page<TrialResult> {
  /** Over all pages. It costs a query, so it waits to be asked. */
  count(): Promise<number>;
}

export interface TrialsQuery extends GivenNames {
  first: number | null;
  after?: string | null;
  status?: TrialStatus | null;
  revision?: number | null;
  where?: unknown;
}

export function revisionOf({ revision: newest }: ExperimentRecord, asked: number | null | undefined): number {
  const revision = asked ?? newest;
  if (revision < FIRST_REVISION || revision > newest)
    throw InputError.of('revision', `the newest is ${newest}`);
  return revision;
}

/** Postgres refuses a NUL even in a comparison, and no id has one. */
export function asId(text: string): string {
  return text.replaceAll('\0', '\x01');
}

export async function readTrialPage(
  ledger: Ledger,
  experiment: ExperimentView,
  { first, after, status, revision, where, ...given }: TrialsQuery,
): Promise<CountedPage> {
  const query = {
    ...narrowByLevels(experiment.spec, resolveNames(experiment.spec, given), parseWhere(where)),
    after: after ? asId(after) : null,
    status: status ?? null,
    revision: revisionOf(experiment, revision),
  };
  const page = await readPage(first ?? 100, (take) => listTrials(ledger, experiment, { ...query, take }));
  return { ...page, count: () => countMatchingTrials(ledger, experiment, query) };
}
