import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { agentFor, SOLUTION_FOLDER } from '#libs/agents';
import type { Progress } from '#libs/programs';
import type { AttemptOrder, TaskPart } from '#libs/protocol';
import { runHelper, type Sandbox } from '#libs/sandbox';
import { TASK_LIMITS } from '#libs/tasks';
import { scanTree, writeTree } from '#libs/tree';
import type { SpoolEntry } from './spool.js';
import type { TaskCache } from './task-cache.js';

// In the sandbox, so that the user's git configuration, templates and hooks play no part. The fixed
// dates give every attempt at a task the same commit id, and tell this commit from the agent's.
export const ONE_COMMIT = `
export GIT_AUTHOR_DATE='2000-01-01T00:00:00Z' GIT_COMMITTER_DATE='2000-01-01T00:00:00Z'
git init -q --template= .
git add --all --force
git -c gc.auto=0 -c maintenance.auto=false commit -q --allow-empty -m 'Initial commit'`;

export interface PrepareContext {
  sandbox: Sandbox;
  cache: string;
  progress: Progress;
  tasks: TaskCache;
}

/** Makes an attempt ready to start, off the slot's clock. Gives what its sandbox must see, read-only. */
export async function prepareAttempt(
  order: AttemptOrder,
  entry: SpoolEntry,
  context: PrepareContext,
): Promise<Record<string, string>> {
  const { sandbox, cache, progress, tasks } = context;
  const copy = (part: TaskPart, ...folders: string[]): Promise<void> =>
    tasks.withFolder({ ...order, part }, async (source) => {
      const { tree } = await scanTree(source, TASK_LIMITS);
      for (const folder of folders) await writeTree(tree, folder);
    });
  await entry.reset(order.task.sealed);
  await copy('repo', entry.pristine, entry.workspace);
  await runHelper(sandbox, entry.workspace, ONE_COMMIT);
  await writeFile(entry.promptFile, order.prompt);
  const agent = agentFor(order.agent);
  const readOnly = (await agent.install?.(order.agent, { cache, progress })) ?? {};
  if (agent.needsSolution) await copy('solution', (readOnly[SOLUTION_FOLDER] = join(entry.box, 'solution')));
  return readOnly;
}
