import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { InputError, Problems } from '#libs/core/spec';
import { messageOf, userPath } from '#libs/host/system';
import type { Tree } from '#libs/host/tree';
import { plural } from '#libs/reports/words';
import {
  buildExerciseTask,
  buildNotice,
  chooseExercises,
  type ExerciseTask,
  listExercises,
  readBenchmark,
  writeExerciseTask,
} from '#libs/tasks/aider';
import type { Output } from '../definitions/command.js';
import { printResult, progress } from '../terminal.js';

/** `task check OUT` and the pattern `OUT/*` pass over a folder whose name starts with a dot. */
const UNSOUND_FOLDER = '.unsound';
const NOTICE = 'NOTICE.md';

export interface AiderOptions extends Output {
  out: string;
  language?: string[];
  only?: string[];
}

function splitLists(lists: string[] = []): string[] {
  return lists.flatMap((list) => list.trim().split(/[\s,]+/));
}

function folderOf({ name, unsound }: ExerciseTask, out: string): string {
  return join(out, unsound ? UNSOUND_FOLDER : '', name);
}

/** Each task appears whole or not at all. */
async function writeAll(tasks: ExerciseTask[], benchmark: Tree, out: string): Promise<void> {
  await mkdir(out, { recursive: true });
  if (!existsSync(join(out, NOTICE))) await writeFile(join(out, NOTICE), await buildNotice(benchmark));
  const scratch = await mkdtemp(join(out, '.writing-'));
  try {
    for (const task of tasks) {
      await writeExerciseTask(task, join(scratch, task.name));
      await mkdir(dirname(folderOf(task, out)), { recursive: true });
      await rename(join(scratch, task.name), folderOf(task, out));
    }
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

function describe(tasks: ExerciseTask[], out: string): string {
  const marked = tasks.filter(({ unsound }) => unsound);
  const counts = [...new Set(tasks.map(({ language }) => language))].map(
    (name) => `${tasks.filter(({ language }) => language === name).length} ${name}`,
  );
  return [
    `Wrote ${plural(tasks.length, 'task')} in ${out}: ${counts.join(', ')}. ${NOTICE} there has their credit.`,
    ...(marked.length > 0
      ? [`${marked.length} of them cannot be sound, and went to ${join(out, UNSOUND_FOLDER)}:`]
      : []),
    ...marked.map(({ name, unsound }) => `  ${name}: ${unsound}`),
  ].join('\n');
}

/** Writes a task folder for each exercise. It replaces nothing. */
export async function convertExercises(clone: string | undefined, options: AiderOptions): Promise<void> {
  const { out } = options;
  const shownAs = clone ?? 'polyglot-benchmark';
  const benchmark = await (clone === undefined
    ? progress("Getting Aider's polyglot benchmark", () => readBenchmark(undefined, shownAs))
    : readBenchmark(userPath(clone), shownAs));
  const all = listExercises(benchmark, shownAs);
  const problems = new Problems();
  const tasks: ExerciseTask[] = [];
  for (const exercise of chooseExercises(all, splitLists(options.language), splitLists(options.only))) {
    const task = await problems.collect(() => buildExerciseTask(exercise));
    if (task && existsSync(userPath(folderOf(task, out))))
      problems.add(folderOf(task, out), '', 'exists already');
    if (task) tasks.push(task);
  }
  await writeAll(problems.orThrow(tasks), benchmark, userPath(out)).catch((error: unknown) => {
    throw InputError.of(out, `cannot be written (${messageOf(error)})`);
  });
  const written = tasks.map((task) => {
    const { name, language, unsound } = task;
    return { name, language, folder: userPath(folderOf(task, out)), unsound };
  });
  printResult(options, { tasks: written }, describe(tasks, out));
}
