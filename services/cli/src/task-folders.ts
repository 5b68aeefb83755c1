import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Problems } from '#libs/spec';
import { userPath } from '#libs/system';
import { readTask, type Task } from '#libs/tasks';

const TASK_PARTS = ['task.yaml', 'prompt.md', 'repo', 'task.toml'];

async function taskFoldersIn(folder: string): Promise<string[]> {
  if (TASK_PARTS.some((part) => existsSync(join(userPath(folder), part)))) return [folder];
  const entries = await readdir(userPath(folder), { withFileTypes: true }).catch(() => []);
  const inside = entries
    .filter((entry) => !entry.isFile() && !entry.name.startsWith('.'))
    .map(({ name }) => join(folder, name));
  return inside.length > 0 ? inside.sort() : [folder];
}

/** Each folder is a task, or holds tasks. Throws the problems of all at once. */
export async function readTaskFolders(folders: string[]): Promise<Task[]> {
  const problems = new Problems();
  const tasks: Task[] = [];
  for (const folder of (await Promise.all(folders.map(taskFoldersIn))).flat()) {
    const task = await problems.collect(() => readTask(userPath(folder), folder, { fetches: true }));
    if (task && tasks.some(({ name }) => name === task.name))
      problems.add(folder, '', `another task is named "${task.name}" too`);
    if (task) tasks.push(task);
  }
  return problems.orThrow(tasks);
}
