import { OWN_CHECKS, type ResolvedTask, type TaskKind, type TaskSpec } from '#libs/spec';
import { filterTree, type Tree, type TreeLimits } from '#libs/tree';
import type { HarborSpec } from './harbor/spec.js';

export const TASK_LIMITS: TreeLimits = { maxFiles: 100_000, maxBytes: 1024 ** 3 };

export interface Task {
  name: string;
  /** Of the task's files. The folder's name, file times and anything else in the folder do not count. */
  hash: string;
  /** Of a Harbor task, only its tags count. */
  spec: TaskSpec;
  /** One for each stage. */
  prompts: string[];
  files: Tree;
  harbor: HarborSpec | null;
}

const ROLES = {
  given: /^(stages\/[^/]+\/)?(repo|image)\/|^environment\/|^steps\/[^/]+\/workdir\//,
  hidden: /^(stages\/[^/]+\/)?hidden\/|^(steps\/[^/]+\/)?tests\//,
  solution: /^((stages|steps)\/[^/]+\/)?solution\//,
  mutant: /^mutants\//,
};

/** The files that play these roles, in any stage, by their path in the task's folder. */
export function filesAs({ files }: Pick<Task, 'files'>, ...roles: (keyof typeof ROLES)[]): Tree {
  return filterTree(files, (path) => roles.some((role) => ROLES[role].test(path)));
}

export function mutantsOf(task: Pick<Task, 'files'>): string[] {
  const names = [...filesAs(task, 'mutant').keys()].map((path) => path.split('/')[1] ?? '');
  return [...new Set(names)].filter((name) => !name.startsWith('.')).sort();
}

export function kindOf({ spec, harbor }: Task): TaskKind {
  return harbor ? 'harbor' : spec.kind;
}

/** All that the agent is ever asked. */
export function promptOf({ prompts }: Task): string {
  return prompts.join('\n\n');
}

export function hasImage({ spec, harbor, files }: Task): boolean {
  return harbor !== null || spec.image !== undefined || files.has('image/Dockerfile');
}

/** In the order in which a grade lists them. */
export function checkNamesOf({ spec, harbor }: Task): string[] {
  if (harbor) return ['reward', ...harbor.steps.flatMap(({ name }) => name ?? [])];
  const listed = [spec, ...spec.stages].flatMap(({ checks }) => checks.map(({ name }) => name));
  return [...OWN_CHECKS[spec.kind].filter((name) => !listed.includes(name)), ...listed];
}

export function resolvedOf(task: Task): ResolvedTask {
  const { name, hash, spec } = task;
  const kind = kindOf(task);
  const [hasSolution, hasHidden] = [filesAs(task, 'solution').size > 0, filesAs(task, 'hidden').size > 0];
  const isOwnTests =
    kind === 'open'
      ? !hasHidden
      : kind === 'code' && !hasSolution && !hasHidden && spec.protected.length === 0;
  return {
    name,
    hash,
    kind,
    hasImage: hasImage(task),
    tags: spec.tags,
    checks: checkNamesOf(task),
    hasSolution,
    mutants: mutantsOf(task).length,
    selfGraded: spec.selfGraded ?? isOwnTests,
    humanMinutes: spec.humanMinutes ?? null,
    asks: {
      ...(kind === 'open' && { commit: true, readme: true }),
      ...spec.asks,
      // A Harbor task's work may lie anywhere in its container.
      ...((kind === 'answer' || kind === 'harbor') && { changes: false }),
    },
    sealedIn: null,
  };
}
