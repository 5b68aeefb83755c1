import { existsSync } from 'node:fs';
import { appendFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readTranscriptFrom } from '#libs/gateway';
import { ARTIFACT, type Changes } from '#libs/protocol';
import { runHelper, type Sandbox, SandboxError } from '#libs/sandbox';
import { removeFolder, syncToDisk } from '#libs/system';
import {
  changedPaths,
  compareTrees,
  filterTree,
  packTree,
  type Scan,
  scanTree,
  type Tree,
  WORKSPACE_LIMITS,
  writeTree,
} from '#libs/tree';
import { shellCommandsOf, toolUsesOf } from '#libs/wire';
import { readGitState } from './git-state.js';
import type { SpoolEntry } from './spool.js';

const DIFF_LIMITS = { files: 2000, fileBytes: 1024 ** 2 };
const DIFF = 'git diff --no-index --no-prefix --no-renames --binary a b || [ $? = 1 ]';

async function scan(folder: string): Promise<Scan> {
  return existsSync(folder)
    ? scanTree(folder, { ...WORKSPACE_LIMITS, unlock: true })
    : { tree: new Map(), leftOut: [] };
}

/** The diff is for reading; grading uses the snapshot. It leaves out large files, and what is past the limit. */
async function writeDiff(
  sandbox: Sandbox,
  entry: SpoolEntry,
  before: Tree,
  after: Tree,
  paths: string[],
): Promise<void> {
  const isSmall = (path: string): boolean =>
    [before.get(path), after.get(path)].every(
      (file) => file?.kind !== 'file' || file.bytes <= DIFF_LIMITS.fileBytes,
    );
  // The repository's own files first, ahead of a node_modules that the agent added.
  const ordered = paths.filter(isSmall).sort((a, b) => Number(before.has(b)) - Number(before.has(a)));
  const shown = new Set(ordered.slice(0, DIFF_LIMITS.files));
  const file = entry.artifact(ARTIFACT.diff);
  if (shown.size === 0) return writeFile(file, '');

  const folder = join(entry.box, 'diff');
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
  await runHelper(sandbox, folder, DIFF, { stdoutFile: file }).catch((error: unknown) => {
    if (!(error instanceof SandboxError)) throw error;
    return appendFile(file, `\n[trialfarm: this diff is not whole. ${error.message}]\n`);
  });
}

/** Snapshots the workspace, which nothing may be running in, and syncs all the evidence to disk. */
export async function captureEvidence(sandbox: Sandbox, entry: SpoolEntry): Promise<void> {
  const before = (await scan(entry.pristine)).tree;
  const { tree: after, leftOut } = await scan(entry.workspace);
  const changes: Changes = { ...compareTrees(before, after), leftOut };
  await packTree(after, entry.artifact(ARTIFACT.workspace));
  const { turns } = await readTranscriptFrom(entry.artifact(ARTIFACT.wire));
  const summaries = {
    [ARTIFACT.changes]: changes,
    [ARTIFACT.commands]: shellCommandsOf(toolUsesOf(turns)),
    [ARTIFACT.git]: existsSync(entry.workspace) ? await readGitState(sandbox, entry) : null,
  };
  for (const [name, value] of Object.entries(summaries))
    await writeFile(entry.artifact(name), `${JSON.stringify(value, null, 2)}\n`);
  await writeDiff(sandbox, entry, before, after, changedPaths(changes));
  await Promise.all([entry.evidence, ...Object.values(await entry.artifacts())].map(syncToDisk));
}
