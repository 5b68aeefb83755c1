import { fields } from '#libs/client/graphql';
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { glob } from 'tinyglobby';
import { readJsonFile, readTextFile } from '#libs/host/user-files';
import {
  type Evaluated,
  type Instance,
  readInstanceReport,
  readInstances,
  readSummary,
  buildTaskFiles,
} from '#libs/reports/interop';
import { plural } from '#libs/reports/words';
import { InputError, nearest } from '#libs/core/spec';
import { userPath } from '#libs/host/system';
import { treeOfTexts } from '#libs/host/tree';
import { connect } from '../connect.js';
import type { Output } from '../definitions/command.js';
import { resolveAloud } from '../ids.js';
import { printResult } from '../terminal.js';

const MAX_INSTANCES_BYTES = 500 * 1024 ** 2;

export interface ConvertOptions extends Output {
  out: string;
  only?: string[];
  repos?: string;
}

function urlOf({ repo }: Instance, clones: string | undefined): string {
  if (clones === undefined) return `https://github.com/${repo}.git`;
  const names = [repo, repo.replace('/', '__'), basename(repo)].flatMap((name) => [name, `${name}.git`]);
  const clone = names.map((name) => join(userPath(clones), name)).find(existsSync);
  if (!clone) throw InputError.of(clones, `has no clone of ${repo}, such as ${repo.replace('/', '__')}`);
  return clone;
}

/** Writes a task folder for each instance. It replaces nothing. */
export async function convertInstances(file: string, options: ConvertOptions): Promise<void> {
  const all = await readInstances(await readTextFile(userPath(file), file, MAX_INSTANCES_BYTES), file);
  const ids = all.map(({ instance_id: id }) => id);
  const only = options.only?.flatMap((list) => list.trim().split(/[\s,]+/));
  const unknown = only?.find((id) => !ids.includes(id));
  if (unknown !== undefined)
    throw InputError.of(
      `--only ${unknown}`,
      `is no instance of ${file}; the nearest is "${nearest(unknown, ids)}"`,
    );
  const tasks = all
    .filter(({ instance_id: id }) => only?.includes(id) ?? true)
    .map((instance) => ({
      folder: join(options.out, instance.instance_id),
      files: buildTaskFiles(instance, urlOf(instance, options.repos)),
    }));
  const taken = tasks.find(({ folder }) => existsSync(userPath(folder)));
  if (taken) throw InputError.of(taken.folder, 'exists already');
  for (const { folder, files } of tasks) await treeOfTexts(files, userPath(folder));
  printResult(
    options,
    { tasks: tasks.map(({ folder }) => userPath(folder)) },
    `Wrote ${plural(tasks.length, 'task')} in ${options.out}.`,
  );
}

async function readReport(file: string): Promise<Evaluated[]> {
  const report = await readJsonFile(userPath(file), file);
  return basename(file) === 'report.json'
    ? readInstanceReport(report, basename(dirname(dirname(userPath(file)))), file)
    : readSummary(report, basename(file).split('.')[0] ?? '', file);
}

async function findReports(path: string): Promise<string[]> {
  if (!statSync(userPath(path), { throwIfNoEntry: false })?.isDirectory()) return [path];
  const found = await glob('**/report.json', { cwd: userPath(path) });
  if (found.length === 0) throw InputError.of(path, 'holds no report.json');
  return found.sort().map((file) => join(path, file));
}

export async function evaluate(text: string, paths: string[], options: Output): Promise<void> {
  const results: Evaluated[] = [];
  for (const file of (await Promise.all(paths.map(findReports))).flat())
    results.push(...(await readReport(file)));
  const client = await connect();
  const id = await resolveAloud(client, text);
  const { recordEvaluations: receipt } = await client.graphql.mutation({
    recordEvaluations: { __args: { id, results }, ...fields('graded', 'known', 'changed') },
  });
  const lines = [
    `Trials that get their first grade: ${receipt.graded}. Known already: ${receipt.known}.`,
    receipt.changed > 0 &&
      `For ${receipt.changed}, an earlier report said otherwise. \`trialfarm regrade ${id}\` takes the new verdicts.`,
  ];
  printResult(options, { id, ...receipt }, lines.filter(Boolean).join('\n'));
}
