import { mkdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import {
  type InlineTask,
  InputError,
  nameSchema,
  parseValue,
  Problems,
  type ResolvedTask,
  type TaskSpec,
  taskSchema,
} from '#libs/spec';
import { messageOf } from '#libs/system';
import { BadTreeError, hashTree, scanTree, type Tree, type TreeLimits, TreeWriter } from '#libs/tree';
import { readTextFile, readYamlFile } from './read-file.js';

export const TASK_LIMITS: TreeLimits = { maxFiles: 100_000, maxBytes: 1024 ** 3 };

const TASK_FILES = ['task.yaml', 'prompt.md'];
const TASK_FOLDERS = ['repo', 'hidden', 'solution', 'mutants'];

export interface Task {
  name: string;
  /** Of the task's files. The folder's name, file times and anything else in the folder do not count. */
  hash: string;
  spec: TaskSpec;
  prompt: string;
  files: Tree;
}

export function resolvedOf({ name, hash, spec, files }: Task): ResolvedTask {
  const has = (folder: string): boolean => [...files.keys()].some((path) => path.startsWith(`${folder}/`));
  return {
    name,
    hash,
    tags: spec.tags,
    checks: spec.checks.map((check) => check.name),
    hasSolution: has('solution'),
    selfGraded: spec.selfGraded ?? (!has('solution') && !has('hidden') && spec.protected.length === 0),
    humanMinutes: spec.humanMinutes ?? null,
    asks: spec.asks,
    sealedIn: null,
  };
}

async function scanTask(folder: string, shownAs: string): Promise<Tree> {
  const parts = [...TASK_FILES, ...TASK_FOLDERS];
  const problems = new Problems();
  const skip = (path: string): boolean => {
    if (path.includes('/') || parts.includes(path)) return false;
    // Passing over `Hidden/` in silence would grade without the hidden tests.
    if (parts.includes(path.toLowerCase()))
      problems.add(join(shownAs, path), '', `must be named ${path.toLowerCase()}`);
    return true;
  };
  const { tree, leftOut } = await scanTree(folder, { ...TASK_LIMITS, skip }).catch((error: unknown) => {
    throw InputError.of(shownAs, `cannot be read as a task folder (${messageOf(error)})`);
  });
  for (const { path, reason } of leftOut)
    problems.add(join(shownAs, path), '', `cannot be stored: ${reason}`);
  for (const part of parts) {
    const entry = tree.get(part);
    if (entry?.kind === 'link') problems.add(join(shownAs, part), '', 'must not be a symbolic link');
    else if (entry && TASK_FOLDERS.includes(part)) problems.add(join(shownAs, part), '', 'must be a folder');
  }
  for (const [path, entry] of tree) {
    const [part, ...inside] = path.split('/');
    if (part === 'mutants' && inside.length === 1 && !inside[0]?.startsWith('.'))
      problems.add(join(shownAs, path), '', 'must lie in a folder mutants/NAME/');
    if (
      entry.kind === 'link' &&
      inside.length > 0 &&
      !join(dirname(path), entry.target, '/').startsWith(`${part}/`)
    ) {
      problems.add(join(shownAs, path), '', `links out of ${part}/, and would lead nowhere in the sandbox`);
    }
  }
  return problems.orThrow(tree);
}

/** Reads and checks a task folder. `name` replaces the folder's own as the default name. */
export async function readTask(
  folder: string,
  shownAs: string,
  name: string = basename(folder),
): Promise<Task> {
  const files = await scanTask(folder, shownAs);
  const problems = new Problems();
  const [specFile, promptFile] = [join(shownAs, 'task.yaml'), join(shownAs, 'prompt.md')];
  const spec = await problems.collect(async () =>
    parseValue(taskSchema, await readYamlFile(join(folder, 'task.yaml'), specFile), specFile),
  );
  const prompt = await problems.collect(() => readTextFile(join(folder, 'prompt.md'), promptFile));
  if (prompt?.trim() === '') problems.add(promptFile, '', 'is empty');
  if (prompt?.includes('\0')) problems.add(promptFile, '', 'contains a NUL character; save it as UTF-8');
  await problems.collect(() => parseValue(nameSchema, spec?.name ?? name, shownAs));
  return {
    name: spec?.name ?? name,
    hash: hashTree(files),
    spec: problems.orThrow(spec),
    prompt: problems.orThrow(prompt),
    files,
  };
}

/** Writes an inline task into a new folder, and reads it from there. */
export async function readInlineTask({ name, files }: InlineTask, folder: string): Promise<Task> {
  const problems = new Problems();
  const writer = new TreeWriter(folder);
  await mkdir(folder, { recursive: true });
  for (const [path, text] of Object.entries(files)) {
    await writer.file(path, [text], false).catch((error: unknown) => {
      if (!(error instanceof BadTreeError)) throw error;
      problems.add(name, 'files', error.message);
    });
  }
  const task = await problems.collect(() => readTask(folder, name, name));
  return { ...problems.orThrow(task), name };
}
