import { join } from 'node:path';
import type { NodeClient } from '#libs/client';
import { checkTask, type Grader, withholdCheck, withholdGraded } from '#libs/grading';
import type { GradedAttempt, TaskCheck, TaskRef } from '#libs/protocol';
import type { Sandbox } from '#libs/sandbox';
import { inRoom } from '#libs/system';
import type { Task } from '#libs/tasks';
import { scanTree, subtree, unpackTree, WORKSPACE_LIMITS } from '#libs/tree';
import type { TaskCache } from './task-cache.js';
import { withholdingErrors } from './withhold.js';

export interface GradeContext {
  api: NodeClient;
  tasks: TaskCache;
  sandbox: Sandbox;
  grader: Grader;
  folder: string;
}

/** Grades the stored snapshot, never the live workspace, so that any node gives the same grade at any time. */
export async function gradeStoredAttempt(
  attemptId: string,
  revision: number,
  context: GradeContext,
): Promise<GradedAttempt> {
  const { api, tasks, grader, folder } = context;
  const order = await api.gradingOrder(attemptId, revision);
  const { sealed } = order.task;
  const grade = (task: Task, given: Task): Promise<GradedAttempt> =>
    inRoom(folder, async (room) => {
      const [archive, snapshot] = [join(room, 'workspace.tar.gz'), join(room, 'snapshot')];
      await api.downloadWorkspace(attemptId, order.workspaceSha256, archive);
      await unpackTree(archive, snapshot, WORKSPACE_LIMITS);
      const { tree } = await scanTree(snapshot, WORKSPACE_LIMITS);
      const graded = await grader.grade(task, tree, room, subtree(given.files, 'repo'));
      const { grading, outputs } = sealed ? withholdGraded(task, graded) : graded;
      return { grading, artifacts: await api.upload(outputs, sealed) };
    });
  const work = tasks.withTask(order.task, (task) =>
    order.given.hash === task.hash
      ? grade(task, task)
      : tasks.withTask(order.given, (given) => grade(task, given)),
  );
  return withholdingErrors(order.task, work);
}

export async function checkStoredTask(
  ref: TaskRef,
  { tasks, sandbox, folder }: GradeContext,
): Promise<TaskCheck> {
  const work = tasks.withTask(ref, (task) => inRoom(folder, (room) => checkTask(sandbox, task, room)));
  const checked = await withholdingErrors(ref, work);
  return ref.sealed ? withholdCheck(checked) : checked;
}
