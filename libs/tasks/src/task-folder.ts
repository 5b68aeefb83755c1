import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { type InlineTask, nameSchema, parseValue, Problems, type TaskSpec, taskSchema } from '#libs/spec';
import { BadTreeError, hashTree, inFolder, subtree, type Tree, TreeWriter } from '#libs/tree';
import { filesOfCommit } from './git-source.js';
import { readHarborTask } from './harbor/read.js';
import { readPrompt, readYamlFile } from './read-file.js';
import { scanParts } from './scan.js';
import { mutantsOf, type Task } from './task.js';

const PARTS = {
  files: ['task.yaml', 'prompt.md'],
  folders: ['repo', 'hidden', 'solution', 'mutants', 'stages', 'image'],
};
const STAGE_PART = /^(prompt\.md$|(repo|hidden|solution)\/)/;
/** What the reference of these kinds is, in place of files to lay over the repository. */
const SOLUTION_FILES: Partial<Record<TaskSpec['kind'], string>> = {
  answer: 'answer.md',
  'swe-bench': 'patch.diff',
};

export interface ReadOptions {
  /** In place of the folder's own, as the default name. */
  name?: string;
  /** The folder is the user's, so a commit that it names is fetched. In a stored task, that is `repo/`. */
  fetches?: boolean;
}

function checkLayout(
  spec: TaskSpec,
  files: Tree,
  fetches: boolean,
  add: (path: string, cause: string) => void,
): void {
  const stages = spec.stages.map(({ name }) => name);
  for (const path of files.keys()) {
    const [part, name = '', ...rest] = path.split('/');
    if (name.startsWith('.') || rest[0]?.startsWith('.')) continue;
    if (part === 'mutants' && name && rest.length === 0) add(path, 'must lie in a folder mutants/NAME/');
    if (part === 'stages' && !stages.includes(name)) add(path, 'belongs to no stage that task.yaml lists');
    else if (part === 'stages' && !STAGE_PART.test(rest.join('/')))
      add(path, "is none of a stage's prompt.md, repo/, hidden/ and solution/");
  }
  for (const name of Object.keys(spec.review?.mutants ?? {}).filter(
    (one) => !mutantsOf({ files }).includes(one),
  ))
    add('task.yaml', `review.mutants names "${name}", and there is no mutants/${name}/`);
  const has = (folder: string): boolean => subtree(files, folder).size > 0;
  const solutionFile = SOLUTION_FILES[spec.kind];
  if (solutionFile && has('solution') && !files.has(`solution/${solutionFile}`))
    add('solution', `must hold ${solutionFile}, in a task of the kind ${spec.kind}`);
  if (has('image') && !files.has('image/Dockerfile')) add('image', 'has no Dockerfile');
  if (has('image') && spec.image) add('image', 'cannot stand beside the key `image` of task.yaml');
  if (spec.workdir && !spec.image && !has('image')) add('task.yaml', 'names a workdir, and no image');
  if (spec.git && fetches && has('repo')) add('repo', 'cannot stand beside the key `git` of task.yaml');
  if (spec.git && !fetches && !has('repo'))
    add('task.yaml', 'names a commit, which only the command line fetches; use `trialfarm task push`');
}

async function readOwnTask(
  folder: string,
  shownAs: string,
  fetches: boolean,
): Promise<Omit<Task, 'name' | 'hash'> & { name?: string }> {
  const [problems, specFile] = [new Problems(), join(shownAs, 'task.yaml')];
  const early = new Problems();
  const spec = await early.collect(async () =>
    parseValue(taskSchema, await readYamlFile(join(folder, 'task.yaml'), specFile), specFile),
  );
  let files = problems.orThrow(
    await scanParts(
      folder,
      shownAs,
      { ...PARTS, freeLinks: ['image', ...(spec?.git ? ['repo'] : [])] },
      problems,
    ),
  );
  await problems.collect(() => early.orThrow(spec));
  if (spec) checkLayout(spec, files, fetches, (path, cause) => problems.add(join(shownAs, path), '', cause));
  const prompts: string[] = [];
  for (const path of ['prompt.md', ...(spec?.stages ?? []).map(({ name }) => `stages/${name}/prompt.md`)])
    prompts.push((await problems.collect(() => readPrompt(join(folder, path), join(shownAs, path)))) ?? '');
  const sound = problems.orThrow(spec);
  if (sound.git && fetches)
    files = new Map([...files, ...inFolder('repo', await filesOfCommit(sound.git, folder, specFile))]);
  return { name: sound.name, spec: sound, prompts, files, harbor: null };
}

/** Reads and checks a task folder, ours or Harbor's. */
export async function readTask(
  folder: string,
  shownAs: string,
  { name = basename(folder), fetches = false }: ReadOptions = {},
): Promise<Task> {
  const isHarbor = existsSync(join(folder, 'task.toml')) && !existsSync(join(folder, 'task.yaml'));
  const task = isHarbor ? await readHarborTask(folder, shownAs) : await readOwnTask(folder, shownAs, fetches);
  return { ...task, name: parseValue(nameSchema, task.name ?? name, shownAs), hash: hashTree(task.files) };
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
  const task = await problems.collect(() => readTask(folder, name, { name }));
  return { ...problems.orThrow(task), name };
}
