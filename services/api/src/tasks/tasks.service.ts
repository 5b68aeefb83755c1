import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { taskKey } from '#libs/artifacts';
import { nameMarkOf, tracesOf } from '#libs/holdout';
import {
  findTask,
  findTaskByName,
  membersOf,
  nameTask,
  recordSealedTask,
  recordTask,
  sealedByName,
  type SealedVersion,
} from '#libs/ledger';
import { SEALED_PREFIX, type TaskPart, type Trace } from '#libs/protocol';
import { InputError, type ResolvedTask } from '#libs/spec';
import { withTemporaryFolder } from '#libs/system';
import {
  BRIEF_FILE,
  briefOf,
  filesAs,
  keyLinesOf,
  kindOf,
  promptOf,
  readTask,
  resolvedOf,
  sealedViewOf,
  type Task,
  TASK_LIMITS,
} from '#libs/tasks';
import { BadTreeError, packTree, type Tree, treeOfTexts, unpackTree } from '#libs/tree';
import { Farm } from '../farm.js';

export async function unpackUpload(archive: string, folder: string, shownAs: string): Promise<void> {
  await unpackTree(archive, folder, TASK_LIMITS).catch((error: unknown) => {
    throw error instanceof BadTreeError ? InputError.of(shownAs, error.message) : error;
  });
}

@Injectable()
export class TasksService {
  constructor(private readonly farm: Farm) {}

  /** Checks an uploaded archive, and stores it. `revises`: it may be a new version of a sealed task, for a regrade. */
  async push(
    name: string,
    archive: string,
    folder: string,
    revises: boolean,
  ): Promise<{ name: string; hash: string }> {
    await unpackUpload(archive, folder, name);
    const task = { ...(await readTask(folder, name, { name })), name };
    const sealed = (revises && (await this.reviseSealed(task))) || (await this.asSealed(task));
    if (sealed) return { name: sealed.name, hash: sealed.hash };
    await this.store(task);
    await nameTask(this.farm.ledger, name, task.hash);
    return { name, hash: task.hash };
  }

  /** The sealed task that this is, under its alias. Null for any other. */
  async asSealed(task: Task): Promise<ResolvedTask | null> {
    const { ledger } = this.farm;
    const known = (await findTask(ledger, task.hash))?.summary;
    if (known) return known.sealedIn === null ? null : known;
    const [namesake] = await sealedByName(ledger, nameMarkOf(task.name));
    if (!namesake || namesake.isDemoted) return null;
    // Storing it in the clear would give away the name, and most of the content.
    throw InputError.of(
      task.name,
      `the set "${namesake.setName}" has a task of this name with other content. Seal this version as a new set, or rename it`,
    );
  }

  /** The files go first, so that the ledger never names a task that the store lacks. */
  async store(task: Task): Promise<void> {
    const { ledger } = this.farm;
    if (await findTask(ledger, task.hash)) return;
    await this.storeFiles(task, false);
    await recordTask(ledger, { summary: resolvedOf(task), prompt: promptOf(task) }, await keyLinesOf(task));
  }

  /** Stores its files encrypted, and gives what the ledger should keep of it. */
  async storeSealed(task: Task, summary: ResolvedTask, traces: Trace[]): Promise<SealedVersion> {
    if (kindOf(task) === 'swe-bench')
      throw InputError.of(task.name, 'cannot be sealed, since its predictions must leave the farm');
    await this.storeFiles(task, true);
    const prompt = this.farm.store.vault.conceal(promptOf(task));
    return { summary, prompt, keyLines: await keyLinesOf(task), nameMark: nameMarkOf(task.name), traces };
  }

  /** `NAME` for the version last pushed under it, `NAME@HASH` for an exact one, or `sealed:SET` for a whole set. */
  async resolve(reference: string): Promise<ResolvedTask[]> {
    const { ledger } = this.farm;
    if (reference.startsWith(SEALED_PREFIX)) return membersOf(ledger, reference.slice(SEALED_PREFIX.length));
    const [, name = reference, hash] = /^(.+)@([0-9a-f]{64})$/.exec(reference) ?? [];
    return [(await findTaskByName(ledger, name, hash)) ?? []].flat();
  }

  /** Of tasks that are stored, or among `unstored`. */
  async promptsOf(tasks: ResolvedTask[], unstored: Task[]): Promise<string[]> {
    const prompts = unstored.map(promptOf);
    for (const { hash, sealedIn } of tasks) {
      const stored = await findTask(this.farm.ledger, hash);
      if (stored)
        prompts.push(sealedIn === null ? stored.prompt : this.farm.store.vault.reveal(stored.prompt));
    }
    return prompts;
  }

  private async reviseSealed(task: Task): Promise<ResolvedTask | null> {
    const { ledger } = this.farm;
    const [original] = await sealedByName(ledger, nameMarkOf(task.name));
    if (!original || (await findTask(ledger, task.hash))) return null;
    const [traces = []] = await tracesOf([task]);
    const version = await this.storeSealed(
      task,
      sealedViewOf(task, original.setName, original.alias),
      traces,
    );
    await ledger.$transaction((db) => recordSealedTask(db, version, false));
    return version.summary;
  }

  private async storeFiles(task: Task, sealed: boolean): Promise<void> {
    const { hash, files } = task;
    await withTemporaryFolder(async (folder) => {
      const brief = await treeOfTexts({ [BRIEF_FILE]: JSON.stringify(briefOf(task)) }, join(folder, 'brief'));
      const parts: Record<TaskPart, Tree> = {
        whole: files,
        given: new Map([...filesAs(task, 'given'), ...brief]),
        solution: filesAs(task, 'solution'),
      };
      for (const [part, tree] of Object.entries(parts)) {
        await packTree(tree, join(folder, part));
        await this.farm.store.put(taskKey({ hash, sealed }, part as TaskPart), join(folder, part));
      }
    });
  }
}
