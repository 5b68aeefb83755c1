import { z } from 'zod';
import { buildFactor, type TrialRow } from '#libs/analysis/stats';
import {
  ARM_FACTORS,
  FINDINGS,
  type FrozenSpec,
  type Labelled,
  listArms,
  parseValue,
  pickValue,
} from '#libs/core/spec';
import type { TrialFilter } from '#libs/store/ledger';

export type GivenNames = Partial<Record<'model' | 'agent' | 'variant' | 'task' | 'finding', string | null>>;
type Names = Omit<TrialFilter, 'revision' | 'status'>;

const level = z.union([z.string(), z.number()]).transform(String);
const whereSchema = z.record(
  z.string(),
  z.union([level.transform((one) => [one]), z.array(level)], {
    error: 'expected a level, or a list of them',
  }),
);

export function parseWhere(given: unknown): Record<string, string[]> {
  return parseValue(whereSchema, given ?? {}, 'where');
}

/** Keeps, of those that `names` keeps, the trials of these levels of a matrix's factors. */
export function narrowByLevels(spec: FrozenSpec, names: Names, where: Record<string, string[]>): Names {
  const narrowed = { ...names };
  for (const [name, wanted] of Object.entries(where)) {
    const factor = buildFactor(spec, name);
    const isWanted = (trial: Partial<TrialRow>): boolean =>
      factor.levelsOf(trial as TrialRow).some((own) => wanted.includes(own));
    if (name === 'node' || name === 'hardware') narrowed[name] = wanted.filter((own) => !own.includes('\0'));
    else if (name === 'task' || name === 'tag')
      narrowed.task = (narrowed.task ?? spec.tasks.map((task) => task.name)).filter((task) =>
        isWanted({ task }),
      );
    else narrowed.arms = (narrowed.arms ?? listArms(spec)).filter(isWanted);
  }
  return narrowed;
}

/** The names as the spec has them. That of a sweep stands for all its entries. */
export function resolveNames(spec: FrozenSpec, given: GivenNames): Names {
  const names: Names = {};
  for (const factor of ARM_FACTORS) {
    const text = given[factor];
    if (typeof text !== 'string') continue;
    const entries = Object.entries<Labelled>(spec[`${factor}s`]).map(([name, { sweptFrom }]) => ({
      name,
      known: [sweptFrom?.name ?? name, name],
    }));
    const valid = entries.flatMap(({ known }) => known);
    const picked = pickValue(text, valid, factor);
    names[factor] = entries.flatMap(({ name, known }) => (known.includes(picked) ? name : []));
  }
  const tasks = spec.tasks.map(({ name }) => name);
  if (typeof given.task === 'string') names.task = [pickValue(given.task, tasks, 'task')];
  if (typeof given.finding === 'string')
    names.finding = pickValue(given.finding, Object.keys(FINDINGS), 'finding');
  return names;
}
