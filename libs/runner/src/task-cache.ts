import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { NodeClient } from '#libs/client';
import type { TaskPart } from '#libs/protocol';
import { singleFlight } from '#libs/system';
import { TASK_LIMITS } from '#libs/tasks';
import { unpackTree } from '#libs/tree';

/** The parts of tasks that this node has fetched since it started. No sandbox sees the folder. */
export class TaskCache {
  private readonly once = singleFlight<string>();

  constructor(
    private readonly folder: string,
    private readonly api: NodeClient,
  ) {}

  /** The API hands out a task only through an attempt that needs it. */
  folderOf(attemptId: string, hash: string, part: TaskPart): Promise<string> {
    const target = join(this.folder, `${hash}-${part}`);
    return this.once(target, async () => {
      if (existsSync(target)) return target;
      await mkdir(this.folder, { recursive: true, mode: 0o700 });
      const draft = await mkdtemp(`${target}-`);
      try {
        await this.api.downloadTask(attemptId, part, join(draft, 'archive'));
        await unpackTree(join(draft, 'archive'), join(draft, 'files'), TASK_LIMITS);
        await rename(join(draft, 'files'), target);
        return target;
      } finally {
        await rm(draft, { recursive: true, force: true });
      }
    });
  }
}
