import type { CheckResult } from '#libs/protocol';
import type { Provision } from '#libs/provision';
import type { Task } from '#libs/tasks';
import { filterTree, overlay, subtree, textOfEntry, type Tree } from '#libs/tree';
import { type Expectation, expectationFrom, judgeCheck } from './judge.js';
import { ownChecksOf } from './own-checks.js';
import { type CheckRun, runChecks } from './run-checks.js';
import { assembleSubmission, rebase } from './submission.js';
import { type Work, workOf } from './work.js';

const ANSWER_FILE = 'answer.md';

export interface Examination {
  runs: CheckRun[];
  /** Of the checks that need nothing run. */
  results: CheckResult[];
  ignored: string[];
}

/** Runs the checks of one stage on some work, in a new folder. `given` is the repository that the agent got. */
export async function examine(
  provision: Provision,
  task: Task,
  work: Work,
  folder: string,
  given?: Tree,
): Promise<Examination> {
  const repository = subtree(task.files, 'repo');
  const { tree, ignored } = assembleSubmission(
    task.spec,
    repository,
    given ? rebase(work.tree, given, repository) : work.tree,
  );
  const { toRun, results } = ownChecksOf(task, work, given ?? repository, tree);
  const runs = await runChecks(provision, task, [...toRun, ...task.spec.checks], { ...work, tree }, folder);
  return { runs, results, ignored };
}

/** What these folders of the task give, laid over its repository. In an answer task, one of their files is the closing text. */
export async function knownWork(task: Task, ...folders: string[]): Promise<Work> {
  const laid = folders.map((folder) => subtree(task.files, folder)).reduce(overlay, new Map());
  const isAnswer = task.spec.kind === 'answer';
  const tree = overlay(
    subtree(task.files, 'repo'),
    filterTree(laid, (path) => !isAnswer || path !== ANSWER_FILE),
  );
  return workOf(tree, (isAnswer && (await textOfEntry(laid.get(ANSWER_FILE)))) || '');
}

/** By the check's name. The tests of a project of the agent's own are held to nobody else's. */
export function expectationsFrom(
  { spec }: Task,
  { runs }: Examination,
  fromReference: boolean,
): Map<string, Expectation> {
  const listed = runs.filter(({ check }) => spec.checks.includes(check));
  return new Map(listed.map((run) => [run.check.name, expectationFrom(run, fromReference)]));
}

export function judgeAll(
  { runs, results }: Examination,
  expectations: Map<string, Expectation>,
): CheckResult[] {
  const unheld = { tests: [], fromReference: false };
  return [...runs.map((run) => judgeCheck(run, expectations.get(run.check.name) ?? unheld)), ...results];
}
