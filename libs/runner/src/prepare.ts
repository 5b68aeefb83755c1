import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { agentFor, SOLUTION_FOLDER } from '#libs/agents';
import type { Progress } from '#libs/programs';
import type { AttemptOrder, TaskPart } from '#libs/protocol';
import { runHelper, type Sandbox } from '#libs/sandbox';
import { TASK_LIMITS } from '#libs/tasks';
import { scanTree, writeTree } from '#libs/tree';
import type { SpoolEntry } from './spool.js';

// In the sandbox, so that the user's git configuration, templates and hooks play no part. The fixed
// dates give every attempt at a task the same commit id.
const ONE_COMMIT = `
export GIT_AUTHOR_DATE='2000-01-01T00:00:00Z' GIT_COMMITTER_DATE='2000-01-01T00:00:00Z'
git init -q --template= .
git add --all --force
git -c gc.auto=0 -c maintenance.auto=false commit -q --allow-empty -m 'Initial commit'`;

export interface PrepareContext {
  sandbox: Sandbox;
  cache: string;
  progress: Progress;
  taskFolder: (part: TaskPart) => Promise<string>;
}

/** Makes an attempt ready to start, off the slot's clock. Gives what its sandbox must see, read-only. */
export async function prepareAttempt(
  order: AttemptOrder,
  entry: SpoolEntry,
  context: PrepareContext,
): Promise<Record<string, string>> {
  const { sandbox, cache, progress, taskFolder } = context;
  const copyOf = async (part: TaskPart, folder: string): Promise<string> => {
    await writeTree((await scanTree(await taskFolder(part), TASK_LIMITS)).tree, folder);
    return folder;
  };
  await entry.reset();
  await copyOf('repo', entry.pristine);
  await copyOf('repo', entry.workspace);
  await runHelper(sandbox, entry.workspace, ONE_COMMIT);
  await writeFile(entry.promptFile, order.prompt);
  const agent = agentFor(order.agent);
  const readOnly = (await agent.install?.(order.agent, { cache, progress })) ?? {};
  if (agent.needsSolution) readOnly[SOLUTION_FOLDER] = await copyOf('solution', join(entry.box, 'solution'));
  return readOnly;
}
