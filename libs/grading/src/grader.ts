import { join } from 'node:path';
import type { CheckResult, Grading } from '#libs/protocol';
import { type Sandbox, SandboxError } from '#libs/sandbox';
import type { Task } from '#libs/tasks';
import { overlay, subtree, type Tree } from '#libs/tree';
import { type Expectation, expectationFrom, gradeOf, judgeCheck } from './judge.js';
import { findProtectedEdits } from './protected-edits.js';
import { type CheckRun, runChecks } from './run-checks.js';
import { assembleSubmission, rebase } from './submission.js';

const MAX_PATHS_LISTED = 100;

interface Baseline {
  /** By the check's name. */
  expectations: Map<string, Expectation>;
  /** Checks that count, and that the reference itself does not pass here. */
  broken: CheckResult[];
  brokenOutputs: Record<string, string>;
}

export interface Graded {
  grading: Grading;
  /** The files to keep, by artifact name. They lie in the folder that was given. */
  outputs: Record<string, string>;
}

function outputsOf(runs: CheckRun[], prefix: string): Record<string, string> {
  return Object.fromEntries(
    runs.flatMap(({ check, outputs }) =>
      Object.entries(outputs).map(([name, file]) => [`${prefix}/${check.name}/${name}`, file]),
    ),
  );
}

/** Grades workspaces in a clean room, and remembers what each task's reference did there. */
export class Grader {
  private readonly baselines = new Map<string, Baseline>();

  constructor(private readonly sandbox: Sandbox) {}

  /** `folder` is for the grader's use, and the caller's to remove. `given` is the repository that the agent got. */
  async grade(task: Task, workspace: Tree, folder: string, given?: Tree): Promise<Graded> {
    const repository = subtree(task.files, 'repo');
    const { tree, ignored } = assembleSubmission(
      task.spec,
      repository,
      given ? rebase(workspace, given, repository) : workspace,
    );
    const facts = {
      ignoredFiles: ignored.slice(0, MAX_PATHS_LISTED),
      protectedEdits: (await findProtectedEdits(task.spec.protected, given ?? repository, workspace)).slice(
        0,
        MAX_PATHS_LISTED,
      ),
    };
    try {
      const baseline = await this.baselineOf(task, join(folder, 'baseline'));
      const runs = await runChecks(this.sandbox, task, tree, join(folder, 'submission'));
      const checks = runs.map((run) =>
        judgeCheck(run, baseline.expectations.get(run.check.name) ?? { tests: [], fromReference: false }),
      );
      const broken = baseline.broken.find(({ name }) =>
        checks.some((check) => check.name === name && !check.passed),
      );
      const cause = broken
        ? `The reference solution fails the check "${broken.name}" here too: ${broken.reason}`
        : null;
      return {
        grading: { grade: cause ? 'ERROR' : gradeOf(checks), cause, checks, ...facts },
        outputs: { ...outputsOf(runs, 'checks'), ...baseline.brokenOutputs },
      };
    } catch (error) {
      if (!(error instanceof SandboxError)) throw error;
      return { grading: { grade: 'ERROR', cause: error.message, checks: [], ...facts }, outputs: {} };
    }
  }

  private async baselineOf(task: Task, folder: string): Promise<Baseline> {
    const known = this.baselines.get(task.hash);
    if (known) return known;
    const [repository, solution] = [subtree(task.files, 'repo'), subtree(task.files, 'solution')];
    const fromReference = solution.size > 0;
    const needed = fromReference || task.spec.checks.some(({ report }) => report);
    const { tree } = assembleSubmission(task.spec, repository, overlay(repository, solution));
    const runs = needed ? await runChecks(this.sandbox, task, tree, folder) : [];

    const judged = runs.map((run) => ({ run, result: judgeCheck(run, expectationFrom(run, fromReference)) }));
    const broken = judged.filter(({ result }) => fromReference && !result.passed && result.tier !== 'info');
    const baseline: Baseline = {
      expectations: new Map(runs.map((run) => [run.check.name, expectationFrom(run, fromReference)])),
      broken: broken.map(({ result }) => result),
      brokenOutputs: outputsOf(
        broken.map(({ run }) => run),
        'reference-checks',
      ),
    };
    // What broke the reference may be mended on the node at any time, so that is never remembered.
    if (broken.length === 0) this.baselines.set(task.hash, baseline);
    return baseline;
  }
}
