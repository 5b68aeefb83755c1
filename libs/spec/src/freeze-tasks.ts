import type { ExperimentSpec } from './experiment.js';
import type { FrozenSpec, FrozenTask } from './freeze.js';
import { MAX_PLANNED_TRIALS } from './plan.js';
import { Problems } from './problems.js';

export interface ResolvedTask extends FrozenTask {
  hasSolution: boolean;
}

/** Fixes a spec to these versions of its tasks, and checks what can be checked only with both. */
export function freezeSpec(
  spec: ExperimentSpec,
  tasks: ResolvedTask[],
  file: string,
  weights: FrozenSpec['weights'] = {},
): FrozenSpec {
  const problems = new Problems();
  const names = new Set<string>();
  const reference = Object.entries(spec.agents).find(([, { kind }]) => kind === 'reference')?.[0];
  for (const { name, hasSolution } of tasks) {
    if (names.has(name)) problems.add(file, 'tasks', `two tasks are named "${name}"`);
    if (reference && !hasSolution)
      problems.add(file, `agents.${reference}`, `task "${name}" has no solution/`);
    names.add(name);
  }
  const trials = [spec.models, spec.agents, spec.variants].reduce(
    (product, entries) => product * Object.keys(entries).length,
    tasks.length * spec.repetitions,
  );
  if (trials > MAX_PLANNED_TRIALS)
    problems.add(file, '', `plans ${trials} trials; the limit is ${MAX_PLANNED_TRIALS}`);
  return problems.orThrow({
    ...spec,
    tasks: tasks.map(({ name, hash, tags }) => ({ name, hash, tags })),
    weights,
  });
}
