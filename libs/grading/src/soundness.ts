import { join } from 'node:path';
import type { CheckResult, TaskCheck } from '#libs/protocol';
import type { Sandbox } from '#libs/sandbox';
import { removeFolder, tailOf } from '#libs/system';
import type { Task } from '#libs/tasks';
import { changedPaths, compareTrees, overlay, subtree, type Tree } from '#libs/tree';
import { findHiddenContent } from './hidden-content.js';
import { expectationFrom, gradeOf, judgeCheck } from './judge.js';
import { type CheckRun, runChecks } from './run-checks.js';
import { assembleSubmission, matcherFor } from './submission.js';

const REFERENCE_RUNS = 3;

type Step = TaskCheck['steps'][number];
type Run = (workspace: Tree) => Promise<CheckRun[]>;

function judgeAll(runs: CheckRun[], baseline: CheckRun[], fromReference: boolean): CheckResult[] {
  return runs.map((run, index) => judgeCheck(run, expectationFrom(baseline[index] ?? run, fromReference)));
}

/** With the end of its output, which usually names the cause. Grading excuses a test that fails on the reference; this does not. */
async function referenceProblem(runs: CheckRun[], first: CheckRun[]): Promise<string | null> {
  for (const [index, { name, reason }] of judgeAll(runs, first, true).entries()) {
    const { tests, outputs } = runs[index] as CheckRun;
    const failed = tests.find(({ outcome }) => outcome === 'failed');
    const why = failed ? `test "${failed.id.slice(0, 200)}" failed` : reason;
    if (why === null) continue;
    const said =
      (await tailOf(outputs['stderr.log'] ?? '', 300)) ||
      (failed ? '' : await tailOf(outputs['stdout.log'] ?? '', 300));
    return `the check "${name}" did not pass: ${why}${said && `. Its output ends: ${said}`}`;
  }
  return null;
}

function protectedProblem({ spec }: Task, repository: Tree, reference: Tree): string | null {
  const changed = changedPaths(compareTrees(repository, reference)).filter(matcherFor(spec.protected));
  return changed.length > 0 ? `solution/ changes ${changed.slice(0, 5).join(', ')}` : null;
}

function reportProblem(runs: CheckRun[]): string | null {
  const empty = runs.find(
    ({ check, tests }) => check.report && tests.every(({ outcome }) => outcome === 'skipped'),
  );
  return empty
    ? `the check "${empty.check.name}" ran none${empty.reportError ? `: ${empty.reportError}` : ''}`
    : null;
}

async function referenceSteps(
  task: Task,
  reference: Tree,
  run: Run,
): Promise<{ steps: Step[]; first: CheckRun[] }> {
  const first = await run(reference);
  let problem = await referenceProblem(first, first);
  for (let count = 2; count <= REFERENCE_RUNS && problem === null; count++) {
    const again = await referenceProblem(await run(reference), first);
    problem = again && `it is flaky: in run ${count}, ${again}`;
  }
  const steps = [
    { claim: `the reference passes every check, ${REFERENCE_RUNS} times over`, problem },
    {
      claim: 'the reference changes no protected file',
      problem: protectedProblem(task, subtree(task.files, 'repo'), reference),
    },
    { claim: 'each check with a report runs a test', problem: reportProblem(first) },
  ];
  return { steps, first };
}

function mutantsOf({ files }: Task): string[] {
  return [
    ...new Set(
      [...subtree(files, 'mutants').keys()]
        .filter((path) => path.includes('/'))
        .map((path) => path.split('/')[0] ?? ''),
    ),
  ].sort();
}

/** Tries a task in the grading sandbox, with answers whose grades are known. `folder` is the caller's to remove. */
export async function checkTask(sandbox: Sandbox, task: Task, folder: string): Promise<TaskCheck> {
  const [repository, solution] = [subtree(task.files, 'repo'), subtree(task.files, 'solution')];
  const reference = overlay(repository, solution);
  const run: Run = async (workspace) => {
    await removeFolder(join(folder, 'run'));
    return runChecks(
      sandbox,
      task,
      assembleSubmission(task.spec, repository, workspace).tree,
      join(folder, 'run'),
    );
  };
  const known = solution.size > 0 ? await referenceSteps(task, reference, run) : null;
  const passes = async (workspace: Tree): Promise<boolean> => {
    const runs = await run(workspace);
    return gradeOf(judgeAll(runs, known?.first ?? runs, known !== null)) === 'PASS';
  };

  const steps: Step[] = [
    {
      claim: 'the untouched repository fails',
      problem: (await passes(repository))
        ? 'it passes every check, so doing nothing would be accepted'
        : null,
    },
    ...(known?.steps ?? []),
  ];
  for (const name of mutantsOf(task)) {
    const survives = await passes(overlay(reference, subtree(task.files, `mutants/${name}`)));
    steps.push({
      claim: `the mutant "${name}" fails`,
      problem: survives ? 'it passes every check, so they miss this wrong answer' : null,
    });
  }
  steps.push({
    claim: 'no hidden content is in repo/ or the prompt',
    problem: await findHiddenContent(task),
  });
  return { steps };
}
