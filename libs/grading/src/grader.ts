import { join } from 'node:path';
import type { CheckResult, Grading } from '#libs/protocol';
import type { Provision } from '#libs/provision';
import { SandboxError } from '#libs/sandbox';
import type { Task } from '#libs/tasks';
import { subtree, type Tree } from '#libs/tree';
import { examine, expectationsFrom, judgeAll, knownWork } from './examine.js';
import { type Expectation, gradeOf } from './judge.js';
import { findProtectedEdits } from './protected-edits.js';
import { outputsOf } from './run-checks.js';
import type { Work } from './work.js';

const MAX_PATHS_LISTED = 100;

interface Baseline {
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

export function gradingFrom(checks: CheckResult[], cause: string | null = null): Grading {
  return {
    grade: cause ? 'ERROR' : gradeOf(checks),
    cause,
    checks,
    rewards: null,
    rounds: [],
    ignoredFiles: [],
    protectedEdits: [],
  };
}

/** Grades work in a clean room, and remembers what each task's reference did there. */
export class Grader {
  private readonly baselines = new Map<string, Baseline>();

  /** `task` has one stage. `folder` is for the grader's use, and the caller's to remove. `given` is the repository that the agent got. */
  async grade(provision: Provision, task: Task, work: Work, folder: string, given?: Tree): Promise<Graded> {
    const edits = await findProtectedEdits(
      task.spec.protected,
      given ?? subtree(task.files, 'repo'),
      work.tree,
    );
    const protectedEdits = edits.slice(0, MAX_PATHS_LISTED);
    try {
      const baseline = await this.baselineOf(provision, task, join(folder, 'baseline'));
      const examination = await examine(provision, task, work, join(folder, 'submission'), given);
      const checks = judgeAll(examination, baseline.expectations);
      const broken = baseline.broken.find(({ name }) =>
        checks.some((check) => check.name === name && !check.passed),
      );
      const cause = broken
        ? `The reference solution fails the check "${broken.name}" here too: ${broken.reason}`
        : null;
      return {
        grading: {
          ...gradingFrom(checks, cause),
          protectedEdits,
          ignoredFiles: examination.ignored.slice(0, MAX_PATHS_LISTED),
        },
        outputs: { ...outputsOf(examination.runs, 'checks'), ...baseline.brokenOutputs },
      };
    } catch (error) {
      if (!(error instanceof SandboxError)) throw error;
      return { grading: { ...gradingFrom([], error.message), protectedEdits }, outputs: {} };
    }
  }

  private async baselineOf(provision: Provision, task: Task, folder: string): Promise<Baseline> {
    const key = `${task.hash} ${provision.imageId}`;
    const known = this.baselines.get(key);
    if (known) return known;
    const fromReference = subtree(task.files, 'solution').size > 0;
    const needed = task.spec.checks.some(({ report }) => fromReference || report);
    if (!needed) return { expectations: new Map(), broken: [], brokenOutputs: {} };

    const examination = await examine(provision, task, await knownWork(task, 'solution'), folder);
    const expectations = expectationsFrom(task, examination, fromReference);
    const broken = judgeAll(examination, expectations).filter(
      ({ name, passed, tier }) => fromReference && !passed && tier !== 'info' && expectations.has(name),
    );
    const brokenRuns = examination.runs.filter(({ check }) => broken.some(({ name }) => name === check.name));
    const baseline = { expectations, broken, brokenOutputs: outputsOf(brokenRuns, 'reference-checks') };
    // What broke the reference may be mended on the node at any time, so that is never remembered.
    if (broken.length === 0) this.baselines.set(key, baseline);
    return baseline;
  }
}
