import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { NodeClient } from '#libs/client';
import type { Grader } from '#libs/grading';
import type { GradedAttempt } from '#libs/protocol';
import { makeStateFolder, removeFolder } from '#libs/system';
import { readTask } from '#libs/tasks';
import { scanTree, unpackTree, WORKSPACE_LIMITS } from '#libs/tree';
import type { TaskCache } from './task-cache.js';

export interface GradeContext {
  api: NodeClient;
  tasks: TaskCache;
  grader: Grader;
  folder: string;
}

/** Grades the stored snapshot, never the live workspace, so that any node gives the same grade at any time. */
export async function gradeStoredAttempt(
  attemptId: string,
  { api, tasks, grader, folder }: GradeContext,
): Promise<GradedAttempt> {
  const { taskHash, workspaceSha256 } = await api.gradingOrder(attemptId);
  const task = await readTask(await tasks.folderOf(attemptId, taskHash, 'whole'), taskHash, taskHash);
  if (task.hash !== taskHash) throw new Error(`The stored task ${taskHash} does not match its hash`);

  const room = join(folder, randomUUID());
  const [archive, snapshot] = [join(room, 'workspace.tar.gz'), join(room, 'snapshot')];
  await makeStateFolder(room);
  try {
    await api.downloadWorkspace(attemptId, workspaceSha256, archive);
    await unpackTree(archive, snapshot, WORKSPACE_LIMITS);
    const { grading, outputs } = await grader.grade(
      task,
      (await scanTree(snapshot, WORKSPACE_LIMITS)).tree,
      room,
    );
    return { grading, artifacts: await api.upload(outputs) };
  } finally {
    await removeFolder(room);
  }
}
