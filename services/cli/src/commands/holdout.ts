import { fields } from '#libs/client/graphql';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { UserClient } from '#libs/client/http';
import { isSearchableName, type Leak, scanForLeaks } from '#libs/tasks/holdout';
import { isSuite } from '#libs/tasks/suites';
import { SEALED_PREFIX } from '#libs/core/protocol';
import { plural } from '#libs/reports/words';
import { InputError } from '#libs/core/spec';
import { userPath, withTemporaryFolder } from '#libs/host/system';
import { packTree } from '#libs/host/tree';
import { connect } from '../connect.js';
import type { Output } from '../definitions/command.js';
import { readTaskFolders } from '../task-folders.js';
import { note, printResult, progress, table } from '../terminal.js';

const INCOMPLETE_EXIT_CODE = 3;
const LEAKS_SHOWN = 50;
const HOLDOUT = {
  ...fields('name', 'hash', 'tasks', 'experiments'),
  demotion: fields('reason', 'createdAt'),
};

export async function seal(folder: string, options: { name?: string } & Output): Promise<void> {
  if (isSuite(folder)) throw InputError.of(folder, 'a suite is public, so it cannot be a holdout');
  const tasks = await readTaskFolders([folder]);
  const client = await connect();
  const files = new Map(
    tasks.flatMap((task) => [...task.files].map(([path, entry]) => [`${task.name}/${path}`, entry] as const)),
  );
  const {
    name,
    hash,
    tasks: count,
  } = await withTemporaryFolder(async (scratch) => {
    await packTree(files, join(scratch, 'set'));
    return client.sealSet(options.name, join(scratch, 'set'));
  });
  const plain = tasks.filter((task) => !isSearchableName(task.name)).length;
  if (plain > 0)
    note(
      `${plain} of the names are too short to be told from ordinary words. leak-scan looks only for the content of those tasks.`,
    );
  const reference = SEALED_PREFIX + name;
  printResult(
    options,
    { name, hash, tasks: count, reference },
    `Sealed ${plural(count, 'task')}. An experiment lists them as "${reference}".`,
  );
}

export async function listSets(options: Output): Promise<void> {
  const { holdouts } = await (await connect()).graphql.query({ holdouts: HOLDOUT });
  const rows = holdouts.map(({ name, tasks, experiments, demotion }) => [
    name,
    String(tasks),
    String(experiments.length),
    demotion ? `demoted: ${demotion.reason}` : 'sealed',
  ]);
  printResult(
    options,
    holdouts,
    rows.length > 0 ? table(['set', 'tasks', 'uses', 'state'], rows) : 'No set is sealed.',
  );
}

async function demoteSet(client: UserClient, name: string, reason: string): Promise<object> {
  return (await client.graphql.mutation({ demoteHoldout: { __args: { name, reason }, ...HOLDOUT } }))
    .demoteHoldout;
}

export async function demote(name: string, options: { reason: string } & Output): Promise<void> {
  printResult(
    options,
    await demoteSet(await connect(), name, options.reason),
    `The set "${name}" now counts as development tasks.`,
  );
}

function describe({ set, alias, part, where }: Leak): string {
  return `${where} has ${part === 'file' ? 'content' : `the ${part}`} of ${alias}, in the set "${set}"`;
}

export async function leakScan(path: string, options: { dryRun?: boolean } & Output): Promise<void> {
  if (!existsSync(userPath(path))) throw InputError.of(path, 'no such file or folder');
  const client = await connect();
  const traces = await client.sealedTraces();
  if (traces.length === 0)
    return printResult(
      options,
      { leaks: [], files: 0, gitObjects: 0, unopened: [], demoted: [] },
      'No set is sealed, so there is nothing to look for.',
    );
  const scan = await progress(`Searching ${path}`, () => scanForLeaks(userPath(path), traces));
  const { leaks, files, gitObjects, unopened } = scan;
  const demoted = options.dryRun ? [] : [...new Set(leaks.map(({ set }) => set))];
  // The place stays out of the reason, since a path may hold a sealed name.
  for (const set of demoted) await demoteSet(client, set, 'A leak scan found its material outside the farm.');
  const lines = [
    ...leaks.slice(0, LEAKS_SHOWN).map(describe),
    `${leaks.length === 0 ? 'No' : leaks.length} leak${leaks.length === 1 ? '' : 's'} in ${plural(files, 'file')} and ${plural(gitObjects, 'git object')}.`,
    ...unopened
      .slice(0, LEAKS_SHOWN)
      .map(({ where, why }) => `Not searched to its end: ${where}, since ${why}. Unpack it, and scan that.`),
    ...(unopened.length > LEAKS_SHOWN ? [`And ${unopened.length - LEAKS_SHOWN} more archives.`] : []),
    ...demoted.map((set) => `The set "${set}" is demoted: it now counts as development tasks.`),
  ];
  printResult(options, { ...scan, demoted }, lines.join('\n'));
  if (leaks.length > 0) process.exitCode = 1;
  else if (unopened.length > 0) process.exitCode = INCOMPLETE_EXIT_CODE;
}
