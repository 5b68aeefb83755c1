import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { getOrCreate } from '#libs/core/collections';
import type { HubOptions } from '#libs/engines/weights';
import { withTemporaryFolder } from '#libs/host/system';
import { matches } from '#libs/scheduling/placement';
import { listModelWork } from '#libs/scheduling/steps';
import { readInlineTask } from '#libs/tasks/formats';
import {
  findLatestHashes,
  findTaskSummaries,
  findWeightsByName,
  listNodes,
  listRelatedExperiments,
  type NodeRecord,
  type Servings,
  type SourceQuery,
} from '#libs/store/ledger';
import type { Fits, Plan } from '#libs/scheduling/plan';
import { buildServingQuery, type CurrentServing, SEALED_PREFIX } from '#libs/core/protocol';
import {
  experimentSchema,
  freezeSpec,
  frozenTaskSchema,
  resolveModel,
  InputError,
  listModelIds,
  parseValue,
  type ResolvedTask,
  sampleTasks,
  withWrittenPaths,
} from '#libs/core/spec';
import { isSuite } from '#libs/tasks/suites';
import { hashTaskInput, summariseTask, type Task } from '#libs/tasks/task';
import { Backends } from '../backends.js';
import { TasksService } from '../tasks/tasks.service.js';
import type { PlannedDownload } from '../schema/model.js';
import { HubModelsService } from '../weights/hub-models.service.js';
import { FitService } from '../weights/fit.service.js';
import { WorkerThread } from '../worker-thread.js';
import { countListed, expandSpec, FILE, describeUnknownTask } from './given-spec.js';

/** A node may have to hash a changed file first. Past this, the plan counts its weights as unverified. */
const ASKING_MS = 20_000;

const unpushedSchema = z.record(
  z.string(),
  frozenTaskSchema.pick({ kind: true, hasImage: true }).extend({ inputHash: z.string() }),
);

@Injectable()
export class PlanService {
  constructor(
    private readonly backends: Backends,
    private readonly tasks: TasksService,
    private readonly worker: WorkerThread,
    private readonly hubModels: HubModelsService,
    private readonly fits: FitService,
  ) {}

  async plan(
    given: unknown,
    sampledFrom: number | null,
    unpushed: unknown,
    hub: () => HubOptions,
    readOnly: boolean,
  ): Promise<Plan & { downloads: PlannedDownload[] }> {
    const { ledger } = this.backends;
    const raw = expandSpec(given, experimentSchema);
    const parsed = await withWrittenPaths(raw, FILE, () => parseValue(experimentSchema, raw, FILE));
    // A plan needs only the tasks' names and hashes, so each is taken to have what the spec asks of it.
    const checks = parsed.decisions.map(({ measure }) => measure.replace(/^check:/, ''));
    const unread = {
      kind: 'code' as const,
      hasImage: false,
      tags: [],
      selfGraded: false,
      humanMinutes: null,
      sealedIn: null,
      hasSolution: true,
      mutants: 0,
    };
    const described = parseValue(unpushedSchema, unpushed ?? {}, 'unpushedTasks');
    const inputs = new Map(Object.entries(described).map(([hash, { inputHash }]) => [hash, inputHash]));
    const describe = (task: Task): ResolvedTask => {
      inputs.set(task.hash, hashTaskInput(task));
      return summariseTask(task);
    };
    const tasks: ResolvedTask[] = [];
    const named = new Set<string>();
    const latest = await findLatestHashes(
      ledger,
      parsed.tasks.filter((listed) => typeof listed === 'string'),
    );
    for (const [index, listed] of parsed.tasks.entries()) {
      const name = typeof listed === 'string' ? listed : listed.name;
      if (named.has(name)) throw InputError.of(FILE, `two tasks are named "${name}"`);
      named.add(name);
      if (typeof listed === 'string' && isSuite(listed)) {
        tasks.push(...(await this.tasks.readSuite(listed, FILE, `tasks[${index}]`)).map(describe));
        continue;
      }
      if (typeof listed !== 'string') {
        const task = await withTemporaryFolder((folder) => readInlineTask(listed, join(folder, 'task')));
        tasks.push({ ...describe(task), hasSolution: true, checks });
        continue;
      }
      const [, bare = name, hash = latest.get(name) ?? ''] = /^(.+)@([0-9a-f]{64})$/.exec(name) ?? [];
      const found = name.startsWith(SEALED_PREFIX)
        ? await this.tasks.resolve(name)
        : [{ ...unread, name: bare, hash, checks, asks: { changes: true } }];
      if (found.length === 0) throw InputError.of(FILE, describeUnknownTask(name));
      tasks.push(...found);
    }
    const stored = await findTaskSummaries(
      ledger,
      tasks.map(({ hash }) => hash),
    );
    for (const task of tasks) {
      const { kind, hasImage } = stored.get(task.hash) ?? described[task.hash] ?? task;
      Object.assign(task, { kind, hasImage });
    }
    const listed = countListed(parsed, tasks.length, sampledFrom);
    const unpulled = await this.hubModels.foresee(parsed, hub);
    const weights = { ...unpulled.weights, ...(await findWeightsByName(ledger, listModelIds(parsed))) };
    const spec = await withWrittenPaths(raw, FILE, () =>
      freezeSpec(parsed, sampleTasks(tasks, parsed), FILE, weights, listed),
    );
    const plan = await this.planFrozen({ spec, inputs }, this.fits.fitSpec(spec, unpulled, hub, readOnly));
    return { ...plan, downloads: unpulled.downloads, warnings: [...unpulled.warnings, ...plan.warnings] };
  }

  async planFrozen(query: SourceQuery, askedFits?: Promise<Fits>): Promise<Plan> {
    const [fits, servings] = await Promise.all([askedFits, this.askNodes(query)]);
    return this.worker.run('plan', { ...query, fits, servings });
  }

  /** What the nodes would serve now. They are asked only if there may be something to reuse. */
  private async askNodes(query: SourceQuery): Promise<Servings> {
    const { ledger, dispatcher } = this.backends;
    const { spec } = query;
    const servings: Servings = new Map();
    if ((await listRelatedExperiments(ledger, query)).length === 0) return servings;
    const models = listModelWork({ id: 'plan', spec, exclusions: [] });
    const deadlineMs = Date.now() + ASKING_MS;
    const ask = async (node: NodeRecord): Promise<void> => {
      // The models of a sweep often share their weights.
      const answers = new Map<string, Promise<CurrentServing | null>>();
      for (const { model } of models.filter((modelWork) => matches(node, modelWork))) {
        const leftMs = deadlineMs - Date.now();
        const asked = buildServingQuery(resolveModel(spec, model, node.name));
        const serving = await getOrCreate(answers, JSON.stringify(asked), async () =>
          leftMs > 0 ? dispatcher.askServing(node.name, asked, leftMs) : null,
        );
        if (serving) getOrCreate(servings, model, () => new Map()).set(node.name, serving);
      }
    };
    await Promise.all((await listNodes(ledger)).filter(({ online }) => online).map(ask));
    return servings;
  }
}
