import { existsSync } from 'node:fs';
import { chmod, readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Sandbox, SandboxExit } from '#libs/sandbox';
import type { CheckSpec } from '#libs/spec';
import { makeStateFolder, messageOf, removeFolder } from '#libs/system';
import type { Task } from '#libs/tasks';
import { overlay, subtree, type Tree, writeTree } from '#libs/tree';
import { findReport, plantReport } from './report-file.js';
import { readGoJson } from './reports/go-json.js';
import { readJunit } from './reports/junit.js';
import { readLibtest } from './reports/libtest.js';
import type { ReadReport, TestCase } from './reports/report.js';
import { readTap } from './reports/tap.js';

const MAX_REPORT_BYTES = 32 * 1024 ** 2;

const READERS: Record<NonNullable<CheckSpec['report']>['format'], ReadReport> = {
  junit: readJunit,
  tap: readTap,
  'go-json': readGoJson,
  libtest: readLibtest,
};

export interface CheckRun {
  check: CheckSpec;
  exit: SandboxExit;
  tests: TestCase[];
  /** Why its report could not be read. */
  reportError: string | null;
  /** The empty file that was put at its report's path was swapped for another. */
  reportSwapped: boolean;
  /** The files that it left, by the name to keep each under. */
  outputs: Record<string, string>;
}

async function runCheck(
  sandbox: Sandbox,
  check: CheckSpec,
  workspace: string,
  prefix: string,
): Promise<CheckRun> {
  const [stdoutFile, stderrFile] = [`${prefix}.stdout`, `${prefix}.stderr`];
  const { report } = check;
  const planted = report?.path ? await plantReport(workspace, report.path) : null;
  // A report that was there beforehand is the agent's work, not the check's.
  const stale = planted ? '' : (report?.path ?? '');
  let reportSwapped = false;
  const exit = await sandbox
    .run({
      argv: ['sh', '-c', '[ -z "$1" ] || rm -rf -- "$1" || exit; exec sh -c "$2"', 'check', stale, check.run],
      workspace,
      scratch: `${prefix}.scratch`,
      stdoutFile,
      stderrFile,
      wallMs: check.timeoutMs,
      memoryBytes: check.memoryBytes,
    })
    .finally(async () => (reportSwapped = (await planted?.wasSwapped()) ?? false));
  await removeFolder(`${prefix}.scratch`);

  const run: CheckRun = {
    check,
    exit,
    tests: [],
    reportError: null,
    reportSwapped,
    outputs: { 'stdout.log': stdoutFile, 'stderr.log': stderrFile },
  };
  if (!report) return run;
  let bytes: Buffer | undefined;
  try {
    const file = report.path ? await findReport(workspace, report.path) : stdoutFile;
    if ((await stat(file)).size > MAX_REPORT_BYTES)
      throw new Error(`it is over ${MAX_REPORT_BYTES / 1024 ** 2} MiB`);
    bytes = await readFile(file);
    run.tests = READERS[report.format](bytes.toString());
  } catch (error) {
    run.reportError = messageOf(error).slice(0, 300);
  }
  if (bytes && report.path) await writeFile((run.outputs.report = `${prefix}.report`), bytes);
  return run;
}

/** Runs a task's checks on a tree, in a new folder. Visible checks never share a copy with hidden files. */
export async function runChecks(
  sandbox: Sandbox,
  task: Task,
  tree: Tree,
  folder: string,
): Promise<CheckRun[]> {
  await makeStateFolder(folder);
  const runs: CheckRun[] = [];
  for (const [index, check] of task.spec.checks.entries()) {
    const workspace = join(folder, check.visible ? 'visible' : 'hidden');
    if (!existsSync(workspace))
      await writeTree(check.visible ? tree : overlay(tree, subtree(task.files, 'hidden')), workspace);
    // Code under an earlier check may have locked it, which must not pass for a sandbox that cannot start.
    await chmod(workspace, 0o755);
    runs.push(await runCheck(sandbox, check, workspace, join(folder, String(index))));
  }
  return runs;
}
