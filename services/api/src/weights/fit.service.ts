import { Injectable, NotFoundException } from '@nestjs/common';
import { group } from 'd3-array';
import pLimit from 'p-limit';
import { getOrCreate } from '#libs/core/collections';
import {
  buildFitQuery,
  type Fit,
  type FitQuery,
  FITS_AT_ONCE,
  fitWithoutEstimate,
  type ModelShape,
} from '#libs/core/protocol';
import { type FrozenSpec, hashOf, InputError, modelSchema, parseValue, resolveModel } from '#libs/core/spec';
import type { HubOptions } from '#libs/engines/weights';
import { adviseOverlap, findEngineShare, matches } from '#libs/scheduling/placement';
import type { Fits } from '#libs/scheduling/plan';
import { listModelWork } from '#libs/scheduling/steps';
import { findWeightsByName, listNodes, type NodeRecord, readRecentDurations } from '#libs/store/ledger';
import { Backends } from '../backends.js';
import type { FitArgs, NodeFit } from '../schema/fit.js';
import { WorkerThread } from '../worker-thread.js';
import { type Foresight, HubModelsService } from './hub-models.service.js';
import { WeightsService } from './weights.service.js';

/** A node may have to read the headers of many files first. */
const ASKING_MS = 20_000;
const HEADERS_AT_ONCE = 4;
const LEAVES_FOLDER = /^\/|(^|\/)\.\.(\/|$)/;
const NOT_FOR_READERS = fitWithoutEstimate(
  'UNKNOWN',
  "A read-only token may not ask about a file outside an engine's folder.",
);

/** Asks the nodes whether they have a model, and the memory for it. */
@Injectable()
export class FitService {
  constructor(
    private readonly backends: Backends,
    private readonly worker: WorkerThread,
    private readonly hubModels: HubModelsService,
    private readonly weights: WeightsService,
  ) {}

  /** One answer for each engine that has the model, and for each node on which none has. */
  async fitModel(
    { id: givenId, context: givenContext, args: givenArgs }: FitArgs,
    hub: () => HubOptions,
    readOnly: boolean,
  ): Promise<NodeFit[]> {
    const { ledger } = this.backends;
    const given = { engine: 'any', id: givenId, context: givenContext ?? undefined, args: givenArgs ?? [] };
    const model = parseValue(modelSchema, given, 'model');
    const { id, context, args } = model;
    const [weights = null] = Object.values(await findWeightsByName(ledger, [id]));
    const { sources, warnings } = await this.hubModels.foresee({ models: { model } }, hub);
    if (warnings[0]) throw InputError.of('', warnings[0]);
    const source = sources.get(id);
    const shape = source && (await this.worker.run('hubShape', { source, hub: hub() }));
    const durations = await readRecentDurations(ledger);
    const fitOn = async (node: NodeRecord): Promise<NodeFit[]> => {
      const { name, hardware, sizedEngines = [] } = node;
      const queries = sizedEngines.map((engine) => [{ engine, id, context, args, weights, shape }]);
      const answers = node.online ? await this.ask(node, queries, readOnly) : [];
      const fits = answers.flatMap((fit, index) =>
        fit ? { ...fit, engine: sizedEngines[index] ?? null } : [],
      );
      const found = fits.filter(({ verdict }) => verdict !== 'MISSING');
      const engineShare = findEngineShare(
        durations.filter((pace) => pace.node === name),
        durations,
      );
      const none = { ...explainNoFit(node, answers), engine: null };
      return (found.length > 0 ? found : [none]).map((fit) => ({
        ...fit,
        node: name,
        hardware,
        overlapAdvice: adviseOverlap(node, fit.memory?.largestOverlap ?? null, engineShare),
      }));
    };
    const nodes = (await listNodes(ledger)).filter(({ revoked, roles }) => !revoked && roles.includes('run'));
    const fits = (await Promise.all(nodes.map(fitOn))).flat();
    if (fits.length > 0 && fits.every(({ verdict }) => verdict === 'MISSING'))
      throw new NotFoundException(
        [
          `Neither the farm nor a node has ${id}. \`trialfarm model list\` shows what the farm has.`,
          ...fits.map(({ node, reason }) => `  ${node}: ${reason}`),
        ].join('\n'),
      );
    return fits;
  }

  /** Of each model on each node that may serve it, and is online. */
  async fitSpec(
    spec: FrozenSpec,
    unpulled: Foresight,
    hub: () => HubOptions,
    readOnly: boolean,
  ): Promise<Fits> {
    const work = listModelWork({ id: 'plan', spec, exclusions: [] });
    const shapes = await this.readHubShapes(unpulled, hub);
    const unread = new Set(unpulled.downloads.map(({ id }) => id).filter((id) => !shapes.has(id)));
    const fits: Fits = new Map(work.map(({ model }) => [model, new Map<string, Fit>()]));
    const nodes = (await listNodes(this.backends.ledger)).filter(({ online }) => online);
    const askNode = async (node: NodeRecord): Promise<[string, Fit][]> => {
      const asked = work
        .filter((modelWork) => matches(node, modelWork))
        .map(({ model }) => ({ model, query: buildFitQuery(resolveModel(spec, model, node.name)) }))
        // Without its header, a model that is still to be pulled would count as missing.
        .filter(({ query }) => query.every(({ id }) => !unread.has(id)));
      // The models of a sweep often differ only in their samplers.
      const alike = [...group(asked, ({ query }) => hashOf(query)).values()];
      const answers = await this.ask(
        node,
        alike.map(([first]) => first?.query.map((part) => ({ ...part, shape: shapes.get(part.id) })) ?? []),
        readOnly,
      );
      return answers.flatMap(
        (fit, index) => (fit && alike[index]?.map(({ model }): [string, Fit] => [model, fit])) ?? [],
      );
    };
    const answers = await Promise.all(nodes.map(askNode));
    for (const [index, { name }] of nodes.entries())
      for (const [model, fit] of answers[index] ?? [])
        getOrCreate(fits, model, () => new Map()).set(name, fit);
    return fits;
  }

  /** An id may be any path, and the answer would tell a reader which files a node has. */
  private async ask(node: NodeRecord, queries: FitQuery[], readOnly: boolean): Promise<(Fit | null)[]> {
    const allowed = queries.filter((query) => !readOnly || !query.some(({ id }) => LEAVES_FOLDER.test(id)));
    const answers = await this.askInBatches(node, allowed);
    const byQuery = new Map(allowed.map((query, index) => [query, answers[index]]));
    return queries.map((query) => (byQuery.has(query) ? (byQuery.get(query) ?? null) : NOT_FOR_READERS));
  }

  /** Null for each query that the node does not answer in time. */
  private async askInBatches({ name }: NodeRecord, queries: FitQuery[]): Promise<(Fit | null)[]> {
    const deadlineMs = Date.now() + ASKING_MS;
    const answers: (Fit | null)[] = [];
    while (answers.length < queries.length) {
      const batch = queries.slice(answers.length, answers.length + FITS_AT_ONCE);
      for (const { weights } of batch.flat()) if (weights) this.weights.lend(name, weights);
      const fits = await this.backends.dispatcher.askFit(name, batch, deadlineMs - Date.now());
      answers.push(...(fits ?? batch.map(() => null)));
    }
    return answers;
  }

  /** Leaves out a header that the hub does not give now. The pull will say why. */
  private async readHubShapes(
    { sources }: Foresight,
    hub: () => HubOptions,
  ): Promise<Map<string, ModelShape>> {
    const shapes = new Map<string, ModelShape>();
    await pLimit(HEADERS_AT_ONCE).map([...sources], async ([id, source]) => {
      const shape = await this.worker.run('hubShape', { source, hub: hub() }).catch(() => null);
      if (shape) shapes.set(id, shape);
    });
    return shapes;
  }
}

function explainNoFit({ online }: NodeRecord, answers: (Fit | null)[]): Fit {
  if (!online) return fitWithoutEstimate('UNKNOWN', 'It is offline.');
  if (answers.includes(null)) return fitWithoutEstimate('UNKNOWN', 'It did not answer in time.');
  if (answers.length === 0)
    return fitWithoutEstimate('MISSING', 'It has no engine of kind llama.cpp or ollama.');
  return fitWithoutEstimate('MISSING', answers.map((fit) => fit?.reason).join(' '));
}
