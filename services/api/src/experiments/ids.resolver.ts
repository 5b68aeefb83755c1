import { Args, Query, Resolver } from '@nestjs/graphql';
import { InputError, nearest } from '#libs/core/spec';
import { listExperimentNames, searchExperimentIds, searchTrialIds } from '#libs/store/ledger';
import { Allow } from '../access/guard.js';
import { Backends } from '../backends.js';
import { IdMatch } from '../schema/id-match.js';
import { asId } from './trial-pages.js';

const CANDIDATES = 10;
const MAX_TEXT_CHARS = 2000;
/** Model, agent, variant, task, repetition and node. */
const MAX_PARTS = 6;

const TextArg = (): ParameterDecorator => Args('text', { type: () => String });

function checked(text: string): string {
  if (text.length > MAX_TEXT_CHARS) throw InputError.of('text', `the limit is ${MAX_TEXT_CHARS} characters`);
  return asId(text);
}

function unmatched(problem: string): IdMatch {
  return { id: null, problem, candidates: [] };
}

function toMatch(ids: string[], noun: string): IdMatch {
  if (ids.length === 1) return { id: ids[0] ?? null, problem: null, candidates: [] };
  const many = ids.length > CANDIDATES ? `more than ${CANDIDATES}` : ids.length;
  return { id: null, problem: `it fits ${many} ${noun}s`, candidates: ids.slice(0, CANDIDATES) };
}

@Resolver()
export class IdsResolver {
  constructor(private readonly backends: Backends) {}

  @Query(() => IdMatch, {
    description: "Takes an experiment's id, its name for its newest run, or the start of its id.",
  })
  @Allow('users')
  async matchExperiment(@TextArg() text: string): Promise<IdMatch> {
    // Every id begins with nothing, and an unset variable in a script must not pick one.
    if (text === '') return unmatched("give an experiment's id or name");
    const { ledger } = this.backends;
    const ids = await searchExperimentIds(ledger, checked(text), CANDIDATES + 1);
    if (ids.length > 0) return toMatch(ids, 'experiment');
    const names = await listExperimentNames(ledger);
    const hint = names.length > 0 ? `; the nearest is "${nearest(text, names)}"` : '';
    return unmatched(`there is no such experiment${hint}`);
  }

  @Query(() => IdMatch, {
    description:
      "Takes a trial's id, the start of it, or some of its parts in their order. The first part is read as `matchExperiment` reads it.",
  })
  @Allow('users')
  async matchTrial(@TextArg() text: string): Promise<IdMatch> {
    const [first = '', ...parts] = checked(text).split('/');
    const experiment = await this.matchExperiment(first);
    const { id } = experiment;
    if (id === null) return experiment;
    const { ledger, scan } = this.backends;
    const ids =
      parts.length > MAX_PARTS ? [] : await scan(() => searchTrialIds(ledger, id, parts, CANDIDATES + 1));
    if (ids.length > 0) return toMatch(ids, 'trial');
    return unmatched(
      `there is no such trial in ${experiment.id}; an id is EXPERIMENT/MODEL/AGENT/VARIANT/TASK/REPETITION`,
    );
  }
}
