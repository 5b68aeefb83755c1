import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { importSpecSchema } from '#libs/reports/import';
import {
  createExperiment,
  type ExperimentView,
  findExperiment,
  findWeightsByName,
  getExperiment,
} from '#libs/store/ledger';
import {
  experimentSchema,
  freezeSpec,
  type FrozenSpec,
  InputError,
  listArms,
  listedTasks,
  listModelIds,
  parseValue,
  countPlannedTrials,
  Problems,
  type ResolvedTask,
  sampleTasks,
  withWrittenPaths,
} from '#libs/core/spec';
import { withTemporaryFolder } from '#libs/host/system';
import { readInlineTask } from '#libs/tasks/formats';
import { isSuite } from '#libs/tasks/suites';
import { summariseTask, type Task } from '#libs/tasks/task';
import { Backends } from '../backends.js';
import { TasksService } from '../tasks/tasks.service.js';
import type { ImportArgs } from '../schema/experiment.js';
import type { HubAccess } from '../schema/model.js';
import { chooseHubOptions } from '../weights/hub-access.js';
import { HubModelsService } from '../weights/hub-models.service.js';
import { PLANNED_IN_WORKER_FROM_TRIALS, WorkerThread } from '../worker-thread.js';
import { countListed, expandSpec, FILE, describeUnknownTask } from './given-spec.js';
import { checkReplacements, checkUploads } from './references.js';

@Injectable()
export class SubmissionService {
  constructor(
    private readonly backends: Backends,
    private readonly tasks: TasksService,
    private readonly worker: WorkerThread,
    private readonly hubModels: HubModelsService,
  ) {}

  async import({ file, content, map, spec }: ImportArgs): Promise<ExperimentView> {
    if (!/^.{1,255}$/su.test(file)) throw InputError.of('file', 'must have 1 to 255 characters');
    const id = await this.worker.run('import', {
      file,
      content,
      map: map ?? {},
      spec: expandSpec(spec ?? {}, importSpecSchema),
    });
    return { ...(await getExperiment(this.backends.ledger, id)), readOnly: false };
  }

  /** Nothing is stored unless all of it is sound. */
  async submit(
    given: unknown,
    requestId: string | null,
    sampledFrom: number | null,
    hub?: HubAccess | null,
  ): Promise<ExperimentView> {
    const { ledger, dispatcher } = this.backends;
    if (requestId !== null && !/^[^\0]{1,200}$/.test(requestId))
      throw InputError.of('requestId', 'must have 1 to 200 characters');
    const earlier = requestId === null ? null : await findExperiment(ledger, { requestId });
    if (earlier) return { ...earlier, readOnly: false };

    const raw = expandSpec(given, experimentSchema);
    const freeze = async (folder: string): Promise<FrozenSpec> => {
      const problems = new Problems();
      const spec = await problems.collect(() => parseValue(experimentSchema, raw, FILE));
      // Before any task is read, which takes long.
      if (spec) countPlannedTrials(spec, spec.tasks.length, FILE);
      const found = await this.resolveTasks(raw, folder, problems);
      const resolved = spec ? sampleTasks(found.resolved, spec) : found.resolved;
      const unstored = resolved.flatMap((task) => found.unstored.get(task) ?? []);
      const prompts = (): Promise<string[]> => this.tasks.promptsOf(resolved, unstored);
      if (spec)
        await Promise.all([
          checkUploads(spec, this.backends.store, problems),
          checkReplacements(spec, prompts, problems),
        ]);
      const weights = spec ? await findWeightsByName(ledger, listModelIds(spec)) : {};
      const checked = problems.orThrow(
        spec &&
          (await problems.collect(() =>
            freezeSpec(spec, resolved, FILE, weights, countListed(spec, found.resolved.length, sampledFrom)),
          )),
      );
      const pulled = await this.hubModels.require(checked, () => chooseHubOptions(hub));
      for (const task of unstored) await this.tasks.store(task);
      return { ...checked, weights: { ...checked.weights, ...pulled } };
    };
    const frozen = await withWrittenPaths(raw, FILE, () => withTemporaryFolder(freeze));
    if (frozen.reuse) await this.worker.run('hashTaskInputs', { spec: frozen });
    const experiment =
      listArms(frozen).length * frozen.tasks.length * frozen.repetitions < PLANNED_IN_WORKER_FROM_TRIALS
        ? await createExperiment(ledger, frozen, requestId)
        : await getExperiment(ledger, await this.worker.run('submit', { spec: frozen, requestId }));
    this.backends.hint(dispatcher.wakeExperiment(experiment.id));
    if (frozen.review) this.backends.hint(dispatcher.wakeReview(experiment.id));
    return { ...experiment, readOnly: false };
  }

  /** Every task that the spec lists. `unstored` has the files of those that came inline or from a suite. */
  private async resolveTasks(
    raw: unknown,
    folder: string,
    problems: Problems,
  ): Promise<{ resolved: ResolvedTask[]; unstored: Map<ResolvedTask, Task> }> {
    const resolved: ResolvedTask[] = [];
    const unstored = new Map<ResolvedTask, Task>();
    const add = async (task: Task): Promise<void> => {
      const sealed = await this.tasks.asSealed(task);
      const summary = sealed ?? summariseTask(task);
      if (!sealed) unstored.set(summary, task);
      resolved.push(summary);
    };
    for (const [index, listed] of listedTasks(raw)) {
      const path = `tasks[${index}]`;
      await problems.collect(async () => {
        if (typeof listed !== 'string') await add(await readInlineTask(listed, join(folder, String(index))));
        else if (isSuite(listed))
          for (const task of await this.tasks.readSuite(listed, FILE, path)) await add(task);
        else {
          const found = await this.tasks.resolve(listed);
          resolved.push(...found);
          if (found.length === 0) problems.add(FILE, path, describeUnknownTask(listed));
        }
      });
    }
    return { resolved, unstored };
  }
}
