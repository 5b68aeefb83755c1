import { join } from 'node:path';
import { checkHarborTask } from '#libs/harbor';
import type { TaskCheck } from '#libs/protocol';
import { type Provider, type Provision, TaskUnavailableError } from '#libs/provision';
import { removeFolder, tailOf } from '#libs/system';
import { briefOf, mutantsOf, stagePart, stagesOf, type Task } from '#libs/tasks';
import { changedPaths, compareTrees, overlay, subtree } from '#libs/tree';
import { type Examination, examine, expectationsFrom, judgeAll, knownWork } from './examine.js';
import { findHiddenContent } from './hidden-content.js';
import { gradeOf } from './judge.js';
import { matcherFor } from './submission.js';
import { type Work, workOf } from './work.js';

const REFERENCE_RUNS = 3;

type Step = TaskCheck['steps'][number];
type Run = (work: Work) => Promise<Examination>;

/** With the end of its output, which usually names the cause. Grading excuses a test that fails on the reference; this does not. */
async function referenceProblem(
  task: Task,
  examination: Examination,
  first: Examination,
): Promise<string | null> {
  for (const [index, { name, reason }] of judgeAll(
    examination,
    expectationsFrom(task, first, true),
  ).entries()) {
    const { tests = [], outputs = {} } = examination.runs[index] ?? {};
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

function protectedProblem({ spec, files }: Task, reference: Work): string | null {
  const changed = changedPaths(compareTrees(subtree(files, 'repo'), reference.tree)).filter(
    matcherFor(spec.protected),
  );
  return changed.length > 0 ? `solution/ changes ${changed.slice(0, 5).join(', ')}` : null;
}

function reportProblem({ runs }: Examination): string | null {
  const empty = runs.find(
    ({ check, tests }) => check.report && tests.every(({ outcome }) => outcome === 'skipped'),
  );
  return empty
    ? `the check "${empty.check.name}" ran none${empty.reportError ? `: ${empty.reportError}` : ''}`
    : null;
}

async function referenceSteps(task: Task, run: Run): Promise<{ steps: Step[]; first: Examination }> {
  const reference = await knownWork(task, 'solution');
  const first = await run(reference);
  let problem = await referenceProblem(task, first, first);
  for (let count = 2; count <= REFERENCE_RUNS && problem === null; count++) {
    const again = await referenceProblem(task, await run(reference), first);
    problem = again && `it is flaky: in run ${count}, ${again}`;
  }
  const steps = [
    { claim: `the reference passes every check, ${REFERENCE_RUNS} times over`, problem },
    { claim: 'the reference changes no protected file', problem: protectedProblem(task, reference) },
    { claim: 'each check with a report runs a test', problem: reportProblem(first) },
  ];
  return { steps, first };
}

async function checkStage(
  provision: Provision,
  task: Task,
  untouched: Work,
  folder: string,
): Promise<Step[]> {
  const run: Run = async (work) => {
    await removeFolder(join(folder, 'run'));
    return examine(provision, task, work, join(folder, 'run'));
  };
  const known = subtree(task.files, 'solution').size > 0 ? await referenceSteps(task, run) : null;
  const failing = async (claim: string, work: Work, otherwise: string): Promise<Step> => {
    const examination = await run(work);
    const grade = gradeOf(
      judgeAll(examination, expectationsFrom(task, known?.first ?? examination, known !== null)),
    );
    return { claim, problem: grade === 'PASS' ? `it passes every check, so ${otherwise}` : null };
  };

  const steps = [
    await failing('the untouched repository fails', untouched, 'doing nothing would be accepted'),
    ...(known?.steps ?? []),
  ];
  for (const name of mutantsOf(task))
    steps.push(
      await failing(
        `the mutant "${name}" fails`,
        await knownWork(task, 'solution', `mutants/${name}`),
        'they miss this wrong answer',
      ),
    );
  return [
    ...steps,
    { claim: 'no hidden content is in repo/ or the prompt', problem: await findHiddenContent(task) },
  ];
}

async function checkStages(provision: Provision, task: Task, folder: string): Promise<Step[]> {
  const steps: Step[] = [];
  let before = workOf(new Map());
  for (const [index, stage] of stagesOf(task).entries()) {
    const name = task.spec.stages[index - 1]?.name ?? null;
    const untouched = { ...workOf(overlay(before.tree, stagePart(task.files, name, 'repo'))), git: null };
    for (const { claim, problem } of await checkStage(provision, stage, untouched, folder))
      steps.push({ claim: name === null ? claim : `${claim}, in the stage "${name}"`, problem });
    before = await knownWork(stage, 'solution');
  }
  return steps;
}

/** Tries a task in the grading sandbox, with answers whose grades are known. `folder` is the caller's to remove. */
export async function checkTask(
  provider: Provider,
  task: Task,
  inImage: boolean,
  folder: string,
): Promise<TaskCheck> {
  const claim = 'its environment can be made';
  try {
    if (task.harbor) return await checkHarborTask({ provider, task, inImage, folder });
    const provision = await provider.provide(briefOf(task).needs, task.files, inImage);
    return {
      steps:
        task.spec.kind === 'swe-bench'
          ? [{ claim, problem: null }]
          : await checkStages(provision, task, folder),
    };
  } catch (error) {
    if (error instanceof TaskUnavailableError) return { steps: [{ claim, problem: error.message }] };
    throw error;
  }
}
