import { appendFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { ARTIFACT } from '#libs/protocol';
import { runHelper, type Sandbox, SandboxError } from '#libs/sandbox';
import { removeFolder } from '#libs/system';
import { RAW_ATTRIBUTES } from '#libs/tasks';
import { filterTree, textOfEntry, type Tree, writeTree } from '#libs/tree';
import type { SpoolEntry } from './spool.js';

const DIFF_LIMITS = { files: 2000, fileBytes: 1024 ** 2 };
const DIFF = 'git diff --no-index --no-prefix --no-renames --binary a b || [ $? = 1 ]';

const PATCH = `
git init -q --template= .
mkdir .git/info && cat /opt/attributes >.git/info/attributes
git --work-tree=a add --all --force
before=$(git write-tree)
git --work-tree=b add --all
git diff --cached --binary --no-renames "$before"`;

export interface Compared {
  before: Tree;
  after: Tree;
  /** Those that differ. */
  paths: string[];
}

/** Runs git on two folders, a and b, that hold only these paths. */
async function compare(
  sandbox: Sandbox,
  room: string,
  { before, after, paths }: Compared,
  file: string,
  script: string,
  files: Record<string, string> = {},
): Promise<void> {
  if (paths.length === 0) return writeFile(file, '');
  const [folder, shown] = [join(room, 'diff'), new Set(paths)];
  await removeFolder(folder);
  await writeTree(
    filterTree(before, (path) => shown.has(path)),
    join(folder, 'a'),
  );
  await writeTree(
    filterTree(after, (path) => shown.has(path)),
    join(folder, 'b'),
  );
  // Nothing that an agent leaves may keep its attempt from being delivered.
  await runHelper(sandbox, folder, script, { stdoutFile: file, files }).catch((error: unknown) => {
    if (!(error instanceof SandboxError)) throw error;
    return appendFile(file, `\n[trialfarm: this diff is not whole. ${error.message}]\n`);
  });
}

/** The diff is for reading; grading uses the snapshot. It leaves out large files, and what is past the limit. */
export function writeDiff(
  sandbox: Sandbox,
  room: string,
  { before, after, paths }: Compared,
  file: string,
): Promise<void> {
  const isSmall = (path: string): boolean =>
    [before.get(path), after.get(path)].every(
      (file) => file?.kind !== 'file' || file.bytes <= DIFF_LIMITS.fileBytes,
    );
  // The repository's own files first, ahead of a node_modules that the agent added.
  const ordered = paths.filter(isSmall).sort((a, b) => Number(before.has(b)) - Number(before.has(a)));
  return compare(sandbox, room, { before, after, paths: ordered.slice(0, DIFF_LIMITS.files) }, file, DIFF);
}

/** A whole patch for `git apply`, without the new files that the repository ignores. */
export async function writePrediction(
  sandbox: Sandbox,
  entry: SpoolEntry,
  compared: Compared,
): Promise<void> {
  const { before, after, paths } = compared;
  const attributes = [RAW_ATTRIBUTES];
  // A prediction travels as JSON, so what is not UTF-8 goes as a binary change.
  for (const path of paths) {
    const files = [before.get(path), after.get(path)].filter((file) => file?.kind === 'file');
    if ((await Promise.all(files.map(textOfEntry))).includes(null))
      attributes.push(`/${path.replace(/[^\w./-]/gu, '*')} -diff`);
  }
  const ignoring = [...after.keys()].filter((path) => basename(path) === '.gitignore');
  const files = { '/opt/attributes': `${attributes.join('\n')}\n` };
  return compare(
    sandbox,
    entry.box,
    { ...compared, paths: [...paths, ...ignoring] },
    entry.artifact(ARTIFACT.prediction),
    PATCH,
    files,
  );
}
