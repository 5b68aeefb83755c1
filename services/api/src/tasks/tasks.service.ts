import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { taskKey } from '#libs/store/artifacts';
import { readTask } from '#libs/tasks/formats';
import { readSuite } from '#libs/tasks/suites';
import { nameMarkOf, buildTraces } from '#libs/tasks/holdout';
import {
  findTask,
  findTaskByName,
  listMembers,
  nameTask,
  recordSealedTask,
  recordTask,
  recordTaskInput,
  findSealedByName,
  type SealedVersion,
} from '#libs/store/ledger';
import { SEALED_PREFIX, type TaskPart, type Trace } from '#libs/core/protocol';
import { capabilitiesOf, InputError, type ResolvedTask } from '#libs/core/spec';
import { withTemporaryFolder } from '#libs/host/system';
import {
  BRIEF_FILE,
  buildBrief,
  filesAs,
  hashTaskInput,
  buildKeyLines,
  promptOf,
  summariseTask,
  buildSealedView,
  type Task,
  TASK_LIMITS,
} from '#libs/tasks/task';
import { BadTreeError, packTree, type Tree, treeOfTexts, unpackTree } from '#libs/host/tree';
import { Backends } from '../backends.js';

export async function unpackUpload(archive: string, folder: string, shownAs: string): Promise<void> {
  await unpackTree(archive, folder, TASK_LIMITS).catch((error: unknown) => {
    throw error instanceof BadTreeError ? InputError.of(shownAs, error.message) : error;
  });
}

@Injectable()
export class TasksService {
  private readonly suites = new Map<string, Task[]>();

  constructor(private readonly backends: Backends) {}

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
    // The store may have lost those of a known task.
    if (await findTask(this.backends.ledger, task.hash)) await this.storeFiles(task, false);
    await this.store(task);
    await nameTask(this.backends.ledger, name, task.hash);
    return { name, hash: task.hash };
  }

  /** The sealed task that this is, under its alias. Null for any other. */
  async asSealed(task: Task): Promise<ResolvedTask | null> {
    const { ledger } = this.backends;
    const known = (await findTask(ledger, task.hash))?.summary;
    if (known) return known.sealedIn === null ? null : known;
    const [namesake] = await findSealedByName(ledger, nameMarkOf(task.name));
    if (!namesake || namesake.isDemoted) return null;
    // Storing it in the clear would give away the name, and most of the content.
    throw InputError.of(
      task.name,
      `the set "${namesake.setName}" has a task of this name with other content. Seal this version as a new set, or rename it`,
    );
  }

  /** The files go first, so that the ledger never names a task that the store lacks. */
  async store(task: Task): Promise<void> {
    const { ledger } = this.backends;
    if (await findTask(ledger, task.hash)) return;
    await this.storeFiles(task, false);
    await recordTask(
      ledger,
      { summary: summariseTask(task), prompt: promptOf(task) },
      await buildKeyLines(task),
    );
    await recordTaskInput(ledger, task.hash, hashTaskInput(task));
  }

  /** Stores its files encrypted, and gives what the ledger should keep of it. */
  async storeSealed(task: Task, summary: ResolvedTask, traces: Trace[]): Promise<SealedVersion> {
    if (capabilitiesOf(task).gradedBy === 'evaluator')
      throw InputError.of(task.name, 'cannot be sealed, since its predictions must leave the farm');
    await this.storeFiles(task, true);
    const prompt = this.backends.store.vault.conceal(promptOf(task));
    return { summary, prompt, keyLines: await buildKeyLines(task), nameMark: nameMarkOf(task.name), traces };
  }

  /** `NAME` for the version last pushed under it, `NAME@HASH` for an exact one, or `sealed:SET` for a whole set. */
  async resolve(reference: string): Promise<ResolvedTask[]> {
    const { ledger } = this.backends;
    if (reference.startsWith(SEALED_PREFIX))
      return listMembers(ledger, reference.slice(SEALED_PREFIX.length));
    const [, name = reference, hash] = /^(.+)@([0-9a-f]{64})$/.exec(reference) ?? [];
    return [(await findTaskByName(ledger, name, hash)) ?? []].flat();
  }

  /** The tasks of `suite:NAME`, as this farm's version has them. They are read once. */
  async readSuite(reference: string, file: string, path: string): Promise<Task[]> {
    const tasks = this.suites.get(reference) ?? (await readSuite(reference, file, path));
    this.suites.set(reference, tasks);
    return tasks;
  }

  /** Of tasks that are stored, or among `unstored`. */
  async promptsOf(tasks: ResolvedTask[], unstored: Task[]): Promise<string[]> {
    const prompts = unstored.map(promptOf);
    for (const { hash, sealedIn } of tasks) {
      const stored = await findTask(this.backends.ledger, hash);
      if (stored)
        prompts.push(sealedIn === null ? stored.prompt : this.backends.store.vault.reveal(stored.prompt));
    }
    return prompts;
  }

  private async reviseSealed(task: Task): Promise<ResolvedTask | null> {
    const { ledger } = this.backends;
    const [original] = await findSealedByName(ledger, nameMarkOf(task.name));
    if (!original || (await findTask(ledger, task.hash))) return null;
    const [traces = []] = await buildTraces([task]);
    const version = await this.storeSealed(
      task,
      buildSealedView(task, original.setName, original.alias),
      traces,
    );
    await ledger.$transaction((db) => recordSealedTask(db, version, false));
    return version.summary;
  }

  private async storeFiles(task: Task, sealed: boolean): Promise<void> {
    const { hash, files } = task;
    await withTemporaryFolder(async (folder) => {
      const brief = await treeOfTexts(
        { [BRIEF_FILE]: JSON.stringify(buildBrief(task)) },
        join(folder, 'brief'),
      );
      const parts: Record<TaskPart, Tree> = {
        whole: files,
        given: new Map([...filesAs(task, 'given'), ...brief]),
        solution: filesAs(task, 'solution'),
      };
      for (const [part, tree] of Object.entries(parts)) {
        await packTree(tree, join(folder, part));
        await this.backends.store.put(taskKey({ hash, sealed }, part as TaskPart), join(folder, part));
      }
    });
  }
}
