import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { taskKey } from '#libs/artifacts';
import { findTask, findTaskByName, nameTask, recordTask } from '#libs/ledger';
import type { TaskPart } from '#libs/protocol';
import { InputError, type ResolvedTask } from '#libs/spec';
import { withTemporaryFolder } from '#libs/system';
import { readTask, resolvedOf, type Task, TASK_LIMITS } from '#libs/tasks';
import { BadTreeError, packTree, subtree, type Tree, unpackTree } from '#libs/tree';
import { Farm } from '../farm.js';

@Injectable()
export class TasksService {
  constructor(private readonly farm: Farm) {}

  /** Checks an uploaded archive, stores it, and makes `name` stand for it. `folder` is for unpacking. */
  async push(name: string, archive: string, folder: string): Promise<{ name: string; hash: string }> {
    await unpackTree(archive, folder, TASK_LIMITS).catch((error: unknown) => {
      throw error instanceof BadTreeError ? InputError.of(name, error.message) : error;
    });
    const task = await readTask(folder, name, name);
    await this.store(task);
    await nameTask(this.farm.ledger, name, task.hash);
    return { name, hash: task.hash };
  }

  /** The files go first, so that the ledger never names a task that the store lacks. */
  async store(task: Task): Promise<void> {
    const { ledger, store } = this.farm;
    const { hash, spec, prompt, files } = task;
    if (await findTask(ledger, hash)) return;
    const parts: Record<TaskPart, Tree> = {
      whole: files,
      repo: subtree(files, 'repo'),
      solution: subtree(files, 'solution'),
    };
    await withTemporaryFolder(async (folder) => {
      for (const [part, tree] of Object.entries(parts)) {
        await packTree(tree, join(folder, part));
        await store.put(taskKey(hash, part as TaskPart), join(folder, part));
      }
    });
    await recordTask(ledger, { hash, spec, prompt, hasSolution: resolvedOf(task).hasSolution });
  }

  /** `NAME` for the version last pushed under it, or `NAME@HASH` for an exact one. */
  async resolve(reference: string): Promise<ResolvedTask | null> {
    const [, name = reference, hash] = /^(.+)@([0-9a-f]{64})$/.exec(reference) ?? [];
    const { ledger } = this.farm;
    const version = await findTaskByName(ledger, name, hash);
    return version && { name, hash: version.hash, tags: version.spec.tags, hasSolution: version.hasSolution };
  }
}
