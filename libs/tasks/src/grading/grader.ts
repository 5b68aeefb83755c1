import { join } from 'node:path';
import type { CheckResult, Feedback, Grading } from '#libs/core/protocol';
import type { Provision } from '#libs/tasks/provision';
import { SandboxError } from '#libs/sandbox';
import type { Task } from '#libs/tasks/task';
import type { Tree } from '#libs/host/tree';
import { Baseline } from './baseline.js';
import { countTests, type Outcomes } from './credit/outcomes.js';
import { Tally } from './credit/tally.js';
import {
  type Examination,
  examine,
  expectationOf,
  type GradingContext,
  isUntouched,
  judgeAll,
} from './examine.js';
import { describeOutput } from './feedback.js';
import { type Guarded, guardChecks } from './guard/guard.js';
import { decideGrade } from './check-result.js';
import { findProtectedEdits } from './protected/edits.js';
import { listOutputs } from './run-checks.js';
import { TaskTests } from './submission/task-tests.js';
import type { Work } from './work.js';

export const MAX_PATHS_LISTED = 100;

export interface Graded {
  grading: Grading;
  /** The files to keep, by artifact name. They lie in the folder that was given. */
  outputs: Record<string, string>;
  /** Of the checks that count, so that a test that several stages run can be counted once. */
  outcomes?: Outcomes[];
}

/** Null if no check names a test. */
export function countAllTests(outcomes: Outcomes[]): Grading['tests'] {
  const count = countTests(outcomes);
  return count.total > 0 ? count : null;
}

export function buildGrading(checks: CheckResult[], cause: string | null = null): Grading {
  return {
    grade: cause ? 'ERROR' : decideGrade(checks),
    cause,
    checks,
    rewards: null,
    rounds: [],
    ignoredFiles: [],
    protectedEdits: [],
  };
}

async function judgeExamination(
  context: GradingContext,
  baseline: Baseline,
  examination: Examination,
): Promise<CheckResult[]> {
  for (const run of examination.runs) await baseline.excuseAccidents(context, run);
  return judgeAll(examination, baseline.expectations);
}

/** The results of the checks, less the passes that cannot prove themselves. */
export async function judgeAndGuard(
  context: GradingContext,
  baseline: Baseline,
  examination: Examination,
): Promise<Guarded> {
  const checks = await judgeExamination(context, baseline, examination);
  const rounds = checks.some(({ passed, exitCode }) => passed && exitCode !== null)
    ? await baseline.guardRounds(context)
    : [];
  return guardChecks(context, { expectations: baseline.expectations, rounds }, examination.submitted, checks);
}

/** Why the failed checks are not the work's fault. Null if they are. */
async function findTaskFault(
  context: GradingContext,
  baseline: Baseline,
  { runs, submitted }: Examination,
  checks: CheckResult[],
): Promise<string | null> {
  const failed = checks.filter(({ passed, tier }) => !passed && tier !== 'info');
  const broken = baseline.broken.find(({ name }) =>
    failed.some((check) => check.name === name && !check.guard),
  );
  if (broken) return `The reference solution fails the check "${broken.name}" here too: ${broken.reason}`;
  let cause: string | null = null;
  for (const { name, guard } of isUntouched(context, submitted) ? [] : failed) {
    const run = runs.find(({ check }) => check.name === name);
    cause = run && !guard ? await baseline.explainByChance(context, run) : null;
    if (cause === null) break;
  }
  return cause;
}

/** Grades work in a clean room, and remembers what each task's reference did there. */
export class Grader {
  private readonly baselines = new Map<string, Baseline>();

  /**
   * `task` has one stage. `folder` is for the grader's use, and the caller's to remove. `given` is the repository that
   * the agent got. Credit is measured from `untouched`, by default the task's repository; with null, it is not.
   */
  async grade(
    provision: Provision,
    task: Task,
    work: Work,
    folder: string,
    given?: Tree,
    untouched?: Tree | null,
  ): Promise<Graded> {
    const context = { provision, task, folder, tests: await TaskTests.of(task) };
    const edits = await findProtectedEdits(task.spec.protected, given ?? context.tests.repository, work.tree);
    const protectedEdits = edits.slice(0, MAX_PATHS_LISTED);
    try {
      const baseline = await this.baselineOf(context);
      const examination = await examine(context, work, join(folder, 'submission'), given);
      const { checks, outputs } = await judgeAndGuard(context, baseline, examination);
      const cause = await findTaskFault(context, baseline, examination, checks);
      const tally = await Tally.of(context, baseline, examination, checks);
      const testCredit =
        cause || untouched === null ? null : await tally.computeCredit(untouched ?? context.tests.repository);
      const { outcomes } = tally;
      return {
        outcomes,
        grading: {
          ...buildGrading(tally.checks, cause),
          tests: countAllTests(outcomes),
          testCredit,
          protectedEdits,
          ignoredFiles: examination.ignored.slice(0, MAX_PATHS_LISTED),
          runnerFiles: examination.runnerFiles.slice(0, MAX_PATHS_LISTED),
        },
        outputs: { ...listOutputs(examination.runs, 'checks'), ...outputs, ...baseline.brokenOutputs },
      };
    } catch (error) {
      if (!(error instanceof SandboxError)) throw error;
      return { grading: { ...buildGrading([], error.message), protectedEdits }, outputs: {} };
    }
  }

  /** All that feedback may tell an agent. The slot waits for it, so passes are not guarded here: the attempt's grading does that. */
  async giveFeedback(
    provision: Provision,
    task: Task,
    work: Work,
    folder: string,
    withOutput: boolean,
  ): Promise<Feedback> {
    const context = { provision, task, folder, tests: await TaskTests.of(task) };
    try {
      const baseline = await this.baselineOf(context);
      const examination = await examine(context, work, join(folder, 'submission'));
      const checks = await judgeExamination(context, baseline, examination);
      const results = checks.filter(({ passed, tier }) => !passed && tier !== 'info');
      const failed = results.map(({ name }) => name);
      if (baseline.broken.some(({ name }) => failed.includes(name))) return { failed: [] };
      if (!withOutput || failed.length === 0) return { failed };
      const withRuns = results.map((result) => {
        const run = examination.runs.find(({ check }) => check.name === result.name);
        return { result, ran: run && { run, expected: expectationOf(baseline.expectations, run) } };
      });
      return { failed, output: await describeOutput(withRuns) };
    } catch (error) {
      if (error instanceof SandboxError) return { failed: [] };
      throw error;
    }
  }

  /** Each reference is run again when it is next needed. */
  forget(): void {
    this.baselines.clear();
  }

  private async baselineOf(context: GradingContext): Promise<Baseline> {
    const key = `${context.task.hash} ${context.provision.imageId}`;
    const measured = this.baselines.get(key) ?? (await Baseline.measure(context));
    // Of gradings that began together, all go on with the first baseline, so that it learns each thing once.
    const baseline = this.baselines.get(key) ?? measured;
    // What broke the reference may be mended on the node at any time, so that is never remembered.
    if (baseline.broken.length === 0) this.baselines.set(key, baseline);
    return baseline;
  }
}
