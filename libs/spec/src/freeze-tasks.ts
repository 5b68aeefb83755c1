import { comparisonProblem } from './arms.js';
import type { ExperimentSpec } from './experiment.js';
import type { FrozenSpec, FrozenTask } from './freeze.js';
import { MAX_PLANNED_TRIALS } from './plan.js';
import { Problems } from './problems.js';
import type { Asks } from './task.js';

export interface ResolvedTask extends FrozenTask {
  hasSolution: boolean;
  checks: string[];
  asks: Asks;
}

export function frozenOf({ name, hash, tags, selfGraded, humanMinutes, sealedIn }: FrozenTask): FrozenTask {
  return { name, hash, tags, selfGraded, humanMinutes, sealedIn };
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
  for (const [index, { baseline, candidate, measure }] of spec.decisions.entries()) {
    const problem = comparisonProblem(spec, baseline, candidate);
    if (problem) problems.add(file, `decisions[${index}]`, problem);
    const check = /^check:(.*)/s.exec(measure)?.[1];
    if (check && !tasks.some(({ checks }) => checks.includes(check)))
      problems.add(file, `decisions[${index}].measure`, `no task has a check named "${check}"`);
  }
  const trials = [spec.models, spec.agents, spec.variants].reduce(
    (product, entries) => product * Object.keys(entries).length,
    tasks.length * spec.repetitions,
  );
  if (trials > MAX_PLANNED_TRIALS)
    problems.add(file, '', `plans ${trials} trials; the limit is ${MAX_PLANNED_TRIALS}`);
  return problems.orThrow({
    ...spec,
    tasks: tasks.map(frozenOf),
    weights,
  });
}
