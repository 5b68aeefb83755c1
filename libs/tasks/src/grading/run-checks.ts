import { chmod, readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sumOf } from '#libs/core/collections';
import { REPORTED_TESTS_FILE } from '#libs/core/protocol';
import { type Provision, readLayer, writeHome, writeWorkspace } from '#libs/tasks/provision';
import type { Sandbox, SandboxExit, SandboxJob } from '#libs/sandbox';
import type { CheckSpec } from '#libs/core/spec';
import { makeStateFolder, messageOf, removeFolder } from '#libs/host/system';
import type { Task } from '#libs/tasks/task';
import { overlay, subtree } from '#libs/host/tree';
import { clearReports, findReports, isReportPattern, plantReport } from './report-file.js';
import { listOldReports, openWayToReport } from './report-layers.js';
import { readGoJson } from './reports/go-json.js';
import { readJunit } from './reports/junit.js';
import { readLibtest } from './reports/libtest.js';
import { listReportedTests, type ReadReport, type TestCase } from './reports/report.js';
import { readTap } from './reports/tap.js';
import type { Work } from './work.js';

const ANSWER_FILE = '/opt/answer.md';
const MAX_REPORT_BYTES = 32 * 1024 ** 2;
export const CHECK_DISK_BYTES = 20 * 1024 ** 3;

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
  place: Pick<SandboxJob, 'workspace' | 'home' | 'layers' | 'readOnly' | 'env' | 'stdinFile'>,
  prefix: string,
  oldReports: string[],
): Promise<CheckRun> {
  const { workspace } = place;
  const stdoutFile = `${prefix}.stdout`;
  const stderrFile = `${prefix}.stderr`;
  const { report } = check;
  // A report that was there beforehand is the agent's work, not the check's.
  const { path: reportPath = '' } = report ?? {};
  const isPattern = isReportPattern(reportPath);
  const staleMatches = isPattern ? await clearReports(workspace, reportPath) : [];
  const planted = reportPath && !isPattern ? await plantReport(workspace, reportPath) : null;
  const stale = planted || isPattern || !reportPath ? oldReports : [reportPath];
  let reportSwapped = false;
  const exit = await sandbox
    .run({
      argv: ['sh', '-c', '[ $# = 0 ] || rm -rf -- "$@" || exit; exec sh -c "$0"', check.run, ...stale],
      ...place,
      scratch: `${prefix}.scratch`,
      stdoutFile,
      stderrFile,
      wallMs: check.timeoutMs,
      memoryBytes: check.memoryBytes,
      diskBytes: CHECK_DISK_BYTES,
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
  const contents: Buffer[] = [];
  try {
    const files = reportPath ? await findReports(workspace, reportPath, staleMatches) : [stdoutFile];
    const sizes = await Promise.all(files.map((file) => stat(file)));
    if (sumOf(sizes, ({ size }) => size) > MAX_REPORT_BYTES)
      throw new Error(`it is over ${MAX_REPORT_BYTES / 1024 ** 2} MiB`);
    for (const file of files) contents.push(await readFile(file));
    run.tests = contents.flatMap((bytes) => READERS[report.format](bytes.toString()));
  } catch (error) {
    run.reportError = messageOf(error).slice(0, 300);
  }
  if (contents.length > 0 && reportPath) await writeFile((run.outputs.report = `${prefix}.report`), contents);
  if (run.tests.length > 0)
    await writeFile(
      (run.outputs[REPORTED_TESTS_FILE] = `${prefix}.tests`),
      JSON.stringify(listReportedTests(run.tests)),
    );
  return run;
}

/** Runs checks on a submission, in a new folder. Visible checks never share a copy, or a home, with hidden files. */
export async function runChecks(
  { sandbox, base }: Provision,
  task: Task,
  checks: CheckSpec[],
  { tree, closing, downloads }: Work,
  folder: string,
): Promise<CheckRun[]> {
  await makeStateFolder(folder);
  const stdinFile = join(folder, 'answer');
  await writeFile(stdinFile, closing);
  const answer = {
    stdinFile,
    readOnly: { [ANSWER_FILE]: stdinFile },
    env: { TRIALFARM_ANSWER_FILE: ANSWER_FILE },
  };
  const runs: CheckRun[] = [];
  const layers: Record<string, string[]> = {};
  const setupFiles = await readLayer(base.setup);
  for (const [index, check] of checks.entries()) {
    const workspace = join(folder, check.visible ? 'visible' : 'hidden');
    const home = `${workspace}-home`;
    const files = check.visible ? tree : overlay(tree, subtree(task.files, 'hidden'));
    const shown = base.isMounted && (base.setup || base.repository) ? [files, setupFiles] : [];
    if (!layers[workspace]) {
      layers[workspace] = await writeWorkspace(sandbox, base, files, workspace);
      layers[home] = await writeHome(base, downloads, home);
      for (const { report } of checks) await openWayToReport(report?.path ?? '', shown, workspace);
    }
    // Code under an earlier check may have locked them, which must not pass for a sandbox that cannot start.
    await Promise.all([workspace, home].map((locked) => chmod(locked, 0o755)));
    const place = {
      workspace,
      home,
      layers: { [workspace]: layers[workspace], [home]: layers[home] ?? [] },
      ...(task.spec.kind === 'answer' && answer),
    };
    runs.push(
      await runCheck(
        sandbox,
        check,
        place,
        join(folder, String(index)),
        listOldReports(check.report?.path ?? '', shown),
      ),
    );
  }
  return runs;
}

export function listOutputs(runs: CheckRun[], prefix: string): Record<string, string> {
  return Object.fromEntries(
    runs.flatMap(({ check, outputs }) =>
      Object.entries(outputs).map(([name, file]) => [`${prefix}/${check.name}/${name}`, file]),
    ),
  );
}
