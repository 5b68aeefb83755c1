import { join } from 'node:path';
import { checkSchema, InputError, parseValue, positiveDuration, taskKeysSchema } from '#libs/core/spec';
import { cacheFolder, homeFolder, makeStateFolder, userPath } from '#libs/host/system';
import { plural } from '#libs/reports/words';
import { openSandbox } from '#libs/sandbox';
import { mineHistory, type Overrides, type Reason, REASONS, type Verdict } from '#libs/tasks/mining';
import { Provider } from '#libs/tasks/provision';
import type { Output } from '../definitions/command.js';
import { note, printResult, progress } from '../terminal.js';

const SCOPES = { all: 'all tests', nearby: 'the nearby tests', own: "the commit's own tests" };

export interface MineOptions extends Output {
  out: string;
  limit?: number;
  commit?: string[];
  test?: string;
  report?: string;
  setup?: string;
  setupInput?: string[];
  toolchain?: string[];
  timeout: string;
  budget: string;
}

function readOverrides({ test, report, setup, setupInput, toolchain }: MineOptions): Overrides {
  if (test?.trim() === '') throw InputError.of('--test', 'is empty');
  if (report !== undefined && test === undefined)
    throw InputError.of('--report', 'describes the command of --test, which is missing');
  const [format, path] = report?.split(/:(.*)/s) ?? [];
  const check = { name: 'tests', run: 'true', ...(report !== undefined && { report: { format, path } }) };
  parseValue(taskKeysSchema, { setup: { run: 'true', inputs: setupInput } }, '--setup-input');
  const packages = toolchain?.filter((one) => one !== 'none');
  return {
    test,
    report: parseValue(checkSchema, check, '--report').report,
    setup: setup === 'none' ? '' : setup,
    setupInputs: setupInput,
    toolchain: packages && parseValue(taskKeysSchema, { toolchain: packages }, '--toolchain').toolchain,
  };
}

function describe(verdict: Verdict): string {
  const commit = `${verdict.commit.slice(0, 10)} ${verdict.subject}`;
  if (verdict.task === null) {
    const detail = verdict.detail && ` (${verdict.detail.replace(/\s+/g, ' ')})`;
    return `${commit}: passed over, as ${REASONS[verdict.reason]}${detail}`;
  }
  if (!verdict.tests) return `${commit}: ${verdict.task} is there already`;
  const { scope, fixed, passing, leftOut } = verdict.tests;
  const counts = fixed === null ? '' : `; it runs ${SCOPES[scope]}, and ${fixed} of ${passing} fail before`;
  return `${commit}: wrote ${verdict.task}${counts}${leftOut.length > 0 ? `; ${leftOut.length} left out` : ''}`;
}

function summarise(verdicts: Verdict[], taskCount: number, out: string): string {
  const counts = (Object.keys(REASONS) as Reason[])
    .map((reason) => ({
      reason,
      count: verdicts.filter((one) => one.task === null && one.reason === reason).length,
    }))
    .filter(({ count }) => count > 0);
  return [
    `${plural(verdicts.length, 'commit')} gave ${plural(taskCount, 'task')} in ${out}.`,
    ...(counts.length > 0 ? ['Passed over:'] : []),
    ...counts.map(({ reason, count }) => `${String(count).padStart(6)}  ${REASONS[reason]}`),
  ].join('\n');
}

async function openProvider(): Promise<Provider> {
  const sandbox = await openSandbox(homeFolder(), cacheFolder(), progress);
  return new Provider({ sandbox, cache: cacheFolder(), progress });
}

/** Needs no farm: it uses this machine's sandbox. */
export async function mineTasks(repository: string, options: MineOptions): Promise<void> {
  const out = userPath(options.out);
  const order = {
    repository: { path: userPath(repository), shownAs: repository },
    out: { path: out, shownAs: options.out },
    revisions: options.commit ?? [],
    limit: options.limit ?? Infinity,
    overrides: readOverrides(options),
    timeoutMs: parseValue(positiveDuration, options.timeout, '--timeout'),
    budgetMs: parseValue(positiveDuration, options.budget, '--budget'),
  };
  await makeStateFolder(homeFolder());
  const commits: Verdict[] = [];
  for await (const verdict of mineHistory({ ...order, home: homeFolder(), openProvider, progress })) {
    commits.push(verdict);
    note(describe(verdict));
  }
  const tasks = commits.flatMap(({ task }) => (task === null ? [] : join(out, task)));
  printResult(options, { tasks, commits }, summarise(commits, tasks.length, options.out));
  if (tasks.length === 0) process.exitCode = 1;
}
