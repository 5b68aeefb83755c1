import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { UserClient } from '#libs/client';
import { userPath, withTemporaryFolder } from '#libs/system';
import { readTask, type Task } from '#libs/tasks';
import { packTree } from '#libs/tree';
import { connect } from '../connect.js';
import { readExperimentFile } from '../experiment-file.js';
import { printResult, progress } from '../terminal.js';

const SUBMIT =
  'mutation ($spec: JSON!, $requestId: String) { submitExperiment(spec: $spec, requestId: $requestId) { id } }';

function upload(client: UserClient, task: Task): Promise<{ name: string; hash: string }> {
  return withTemporaryFolder(async (folder) => {
    await packTree(task.files, join(folder, 'task'));
    return client.pushTask(task.name, join(folder, 'task'));
  });
}

/** Uploads nothing until the file and all its tasks are sound. Gives the experiment's id. */
export function submitFile(file: string): Promise<string> {
  return withTemporaryFolder(async (scratch) => {
    const { spec, tasks } = await readExperimentFile(file, scratch);
    const client = await connect();
    const references: string[] = [];
    await progress(`Uploading ${tasks.length === 1 ? 'the task' : `${tasks.length} tasks`}`, async () => {
      for (const task of tasks) references.push(`${task.name}@${(await upload(client, task)).hash}`);
    });
    const variables = { spec: { ...spec, tasks: references }, requestId: randomUUID() };
    return (await client.graphql<{ submitExperiment: { id: string } }>(SUBMIT, variables)).submitExperiment
      .id;
  });
}

export async function submit(file: string, options: { json?: boolean }): Promise<void> {
  const id = await submitFile(file);
  printResult(options, { id }, id);
}

export async function pushTask(folder: string, options: { json?: boolean }): Promise<void> {
  const task = await readTask(userPath(folder), folder);
  const pushed = await upload(await connect(), task);
  printResult(options, pushed, `${pushed.name}@${pushed.hash}`);
}
