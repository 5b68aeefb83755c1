import { createWriteStream } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { fields, type FieldsSelection, type Workspace } from '#libs/client/graphql';
import type { UserClient } from '#libs/client/http';
import { changesSchema } from '#libs/core/protocol';
import { InputError } from '#libs/core/spec';
import {
  filterTree,
  overlay,
  scanTree,
  subtree,
  type Tree,
  type TreeLimits,
  unpackTree,
  WORKSPACE_LIMITS,
} from '#libs/host/tree';
import { readTask } from '#libs/tasks/formats';
import { type Brief, isolateStage, readBrief, TASK_LIMITS } from '#libs/tasks/task';
import type { Output } from './definitions/command.js';
import { resolveTrial } from './ids.js';
import { note } from './terminal.js';

const PATHS_NAMED = 5;
const WORKSPACE = {
  ...fields('filesUrl', 'deletedUrl', 'downloadsUrl', 'changesUrl', 'taskUrl', 'wholeTaskUrl'),
  ...fields('stage', 'inImage', 'memoryBytes'),
};

export interface WorkspaceOptions extends Output {
  attempt?: number;
  hiddenTests?: boolean;
}

interface Chosen {
  trialId: string;
  attemptId: string;
  /** From 1. */
  attempt: number;
}

async function chooseAttempt(client: UserClient, text: string, asked: number | undefined): Promise<Chosen> {
  const id = await resolveTrial(client, text);
  const { trial, experiment } = await client.graphql.query({
    trial: { __args: { id }, status: true, attempts: fields('id', 'scored') },
    experiment: { __args: { id: id.split('/')[0] ?? '' }, importedFrom: true },
  });
  if (!trial) throw InputError.of(text, 'there is no such trial');
  if (experiment?.importedFrom)
    throw InputError.of(
      id,
      `it was imported from ${experiment.importedFrom}, so the farm has no workspace of it`,
    );
  const { attempts, status } = trial;
  if (attempts.length === 0)
    throw InputError.of(id, `it is ${status} and has had no attempt, so there is no workspace`);
  const attempt = asked ?? (attempts.findIndex(({ scored }) => scored) + 1 || attempts.length);
  const attemptId = attempts[attempt - 1]?.id;
  if (!attemptId) throw InputError.of('--attempt', `the trial's last attempt is number ${attempts.length}`);
  return { trialId: id, attemptId, attempt };
}

/** What an attempt left on the farm. Its parts are fetched into a scratch folder as they are asked for. */
export class StoredWorkspace {
  private task: Promise<{ brief: Brief; files: Tree }> | null = null;

  private constructor(
    private readonly client: UserClient,
    private readonly scratch: string,
    readonly chosen: Chosen,
    readonly stored: FieldsSelection<Workspace, typeof WORKSPACE>,
  ) {}

  static async find(
    client: UserClient,
    trial: string,
    options: WorkspaceOptions,
    scratch: string,
  ): Promise<StoredWorkspace> {
    const chosen = await chooseAttempt(client, trial, options.attempt);
    const { workspace } = await client.graphql.query({
      workspace: { __args: { attemptId: chosen.attemptId, hiddenTests: options.hiddenTests }, ...WORKSPACE },
    });
    if (!workspace) throw InputError.of(chosen.attemptId, 'there is no such attempt');
    return new StoredWorkspace(client, scratch, chosen, workspace);
  }

  /** With the hidden tests, if they were asked for. */
  async readFiles(): Promise<Tree> {
    const { filesUrl, deletedUrl } = this.stored;
    let { tree } = await this.fetchTree(filesUrl, WORKSPACE_LIMITS);
    if (deletedUrl) {
      const deleted = new Set(await this.fetchJson(deletedUrl, z.array(z.string())));
      const repository = subtree((await this.readTask()).files, 'repo');
      tree = overlay(
        filterTree(repository, (path) => !deleted.has(path)),
        tree,
      );
    }
    await this.noteLeftOut();
    return overlay(tree, await this.readHiddenTests());
  }

  /** What the agent was given. */
  readTask(): Promise<{ brief: Brief; files: Tree }> {
    const { taskUrl } = this.stored;
    if (!taskUrl)
      throw InputError.of(
        this.chosen.trialId,
        "a Harbor task's container cannot be entered; `trialfarm checkout` gives its working folder",
      );
    return (this.task ??= this.fetchTree(taskUrl, TASK_LIMITS).then(async ({ tree, folder }) => ({
      brief: await readBrief(folder),
      files: tree,
    })));
  }

  async readDownloads(): Promise<Tree> {
    const { downloadsUrl } = this.stored;
    return downloadsUrl ? (await this.fetchTree(downloadsUrl, WORKSPACE_LIMITS)).tree : new Map();
  }

  private async readHiddenTests(): Promise<Tree> {
    const { wholeTaskUrl, stage } = this.stored;
    if (!wholeTaskUrl) return new Map();
    const { folder } = await this.fetchTree(wholeTaskUrl, TASK_LIMITS);
    const hash = /\/tasks\/(\w+)\//.exec(wholeTaskUrl)?.[1] ?? '';
    const task = await readTask(folder, hash, { name: hash, storedAs: hash });
    const reached = task.spec.stages.findIndex(({ name }) => name === stage) + 1;
    const hidden = subtree(isolateStage(task, reached).files, 'hidden');
    if (hidden.size === 0) note('The task has no hidden tests.');
    return hidden;
  }

  private async noteLeftOut(): Promise<void> {
    const { changesUrl } = this.stored;
    const { leftOut } = changesUrl ? await this.fetchJson(changesUrl, changesSchema) : { leftOut: [] };
    for (const { path, reason } of leftOut.slice(0, PATHS_NAMED)) note(`Not stored: ${path} (${reason})`);
    if (leftOut.length > PATHS_NAMED)
      note(`Not stored: ${leftOut.length - PATHS_NAMED} more, listed in changes.json`);
  }

  /** Through the address that the client uses, which a proxy may have changed. */
  private fetch(url: string, read: (content: AsyncIterable<Buffer>) => Promise<void>): Promise<void> {
    const { pathname, search } = new URL(url);
    return this.client.download(pathname + search, read);
  }

  private async fetchJson<Value>(url: string, schema: z.ZodType<Value>): Promise<Value> {
    let value: unknown;
    await this.fetch(url, async (content) => void (value = await json(content)));
    return schema.parse(value);
  }

  private async fetchTree(url: string, limits: TreeLimits): Promise<{ tree: Tree; folder: string }> {
    const place = await mkdtemp(join(this.scratch, 'fetched-'));
    const folder = join(place, 'files');
    await this.fetch(url, (content) => pipeline(content, createWriteStream(join(place, 'archive'))));
    await unpackTree(join(place, 'archive'), folder, limits);
    return { tree: (await scanTree(folder, limits)).tree, folder };
  }
}
