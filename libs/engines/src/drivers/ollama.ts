import { hash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { hostname } from 'node:os';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { readTail } from '#libs/host/system';
import { Api, quickApi, rootOf } from './api.js';
import { checkProgram, checkServer, missingFolder } from './checks.js';
import {
  type Driver,
  notOurProcess,
  OLLAMA_SHARES_CACHE,
  type Prepared,
  RefusedSettingError,
  requireContext,
  type SpecOf,
} from './engine.js';
import { recordResource, releaseResources } from './external-resources.js';
import { continueText, DERIVED_PREFIX, ollamaVersion, placeOf, usersModels } from './ollama-api.js';
import { findOllamaWeights } from './ollama-manifest.js';
import { refuseLooseMlx } from './ollama-mlx.js';
import { OllamaModels } from './ollama-models.js';
import { releaseOllama } from './ollama-release.js';
import { serveOllama, defaultOllamaStore } from './ollama-server.js';
import { readBlob, linkedStore } from './ollama-weights.js';
import { refusedArgs, refusedSampler } from './refusals.js';

const LOAD_LOG_BYTES = 1024 ** 2;

/** What Ollama's own API uses for a model that names neither. Its /v1 sets both to 1 unless a request names them. */
const USUAL = { temperature: 0.8, top_p: 0.9 };

/** The same at every start, so that one start can clear away what another left. */
function familyOf(folder: string): string {
  return DERIVED_PREFIX + hash('sha256', `${hostname()}:${resolve(folder)}`).slice(0, 10);
}

/** Only its log tells how many slots it made. From version 0.30 on, they are those of a llama-server. */
export function slotsIn(log: string): number | null {
  return (
    Number(/(?:msg=load request=.*\bParallel:|starting llama-server.* -np )(\d+)/.exec(log)?.[1]) || null
  );
}

/** The settings that say where a model goes, and how much room it takes. */
function asOptions(
  { num_gpu: layers }: Record<string, number>,
  flags: Record<string, unknown> = {},
): string[] {
  const type = flags.OLLAMA_KV_CACHE_TYPE;
  return [
    ...(layers === undefined ? [] : ['-ngl', String(layers)]),
    ...(typeof type === 'string' ? ['-ctk', type, '-ctv', type] : []),
  ];
}

const RUNNER_STARTS = /^time=\S+ level=INFO source=\S+ msg="starting (runner|llama-server)/m;

/**
 * Gives a function that tells whether the model's runner has been replaced since this call. The node's own Ollama
 * logs that, and one at a URL forgets the pin.
 */
async function watchRunner(
  models: OllamaModels,
  api: Api,
  logFile: string | null,
): Promise<() => Promise<boolean>> {
  if (logFile) {
    const { size: start } = await stat(logFile);
    return async () => RUNNER_STARTS.test(await text(createReadStream(logFile, { start })));
  }
  const wasPinned = await models.isPinned(api);
  return async () => wasPinned && !(await models.isPinned(quickApi(api.root, null)).catch(() => false));
}

export const ollama: Driver<SpecOf<'ollama'>> = {
  takesWeights: () => true,

  findOwnWeights: findOllamaWeights,

  refusals: (_engine, model) => [
    ...refusedSampler(model, { repetition_penalty: 'it calls that repeat_penalty' }),
    ...refusedArgs(model, 'it has no options for a model; use the engine\'s "env"'),
  ],

  refusesOverlap: () => OLLAMA_SHARES_CACHE,

  async start(engine, model, host) {
    const blob = host.weights ? await readBlob(host.weights, host.signal) : null;
    let store: string | null = null;
    if (!engine.url)
      store = blob ? await linkedStore(host.folder, blob) : (engine.models ?? defaultOllamaStore(host.env));
    const server = store ? await serveOllama(engine, store, host) : null;
    const root = rootOf(server?.baseUrl ?? engine.url ?? '');
    const api = new Api(root, host.signal);
    const build = await ollamaVersion(api);
    if (!blob) await refuseLooseMlx(api, model, host.slots);

    const resource = { kind: 'ollama', root, family: familyOf(host.folder), store } as const;
    await releaseOllama(resource, host.signal);
    await recordResource(host.folder, resource);
    const models = new OllamaModels(resource.family, model, blob);
    const base = await models.base(api);
    const context = await models.load(api, base);

    const log = server?.logFile ? await readTail(server.logFile, LOAD_LOG_BYTES) : '';
    const slots = slotsIn(log);
    if (host.slots > 1 && (slots === 1 || log.includes('does not currently support parallel requests'))) {
      throw new RefusedSettingError(`Ollama gives this model one slot, and the node has ${host.slots}`);
    }
    let hasLostModel = async (): Promise<boolean> => false;
    return {
      ...(server ?? notOurProcess()),
      baseUrl: `${root}/v1`,
      apiKey: null,
      context,
      build,
      flags: {
        ...server?.flags,
        slots,
        modelDigest: await models.sourceDigest(api),
        weightsSha256: base.weights,
        parameters: base.parameters,
        capabilities: base.capabilities,
      },
      findPlace: async (signal) => placeOf(await models.runner(new Api(root, signal))),
      asLlamaCpp: { file: host.weights ?? base.weightsFile, args: asOptions(base.parameters, server?.flags) },
      hasLostModel: () => hasLostModel(),
      async prepare(arm, options): Promise<Prepared> {
        await server?.prepare(arm, options);
        const api = new Api(root, options.signal);
        const derived = await models.withSampler(api, arm.sampler);
        requireContext(arm, await models.load(api, derived));
        await models.requireSampler(api, derived, arm.sampler);
        // Nothing erases its cache, but a slot remembers only its last prompt, and a lone slot can be aimed at.
        const cacheCleared = options.alone && slots === 1;
        if (cacheCleared) await continueText(api, derived.name, '.', { num_predict: 1 });
        hasLostModel = await watchRunner(models, api, server?.logFile ?? null);
        const { temperature, top_p } = { ...USUAL, ...derived.parameters };
        return { modelName: derived.name, defaults: { temperature, top_p }, cacheCleared };
      },
      async stop(): Promise<void> {
        await releaseResources(host.folder);
        await server?.stop();
      },
    };
  },

  async check(engine) {
    if (engine.url) {
      return checkServer(rootOf(engine.url), {}, async (api) => {
        const version = await ollamaVersion(api);
        return `Ollama ${version} at ${api.root}; ${(await usersModels(api)).length} model(s)`;
      });
    }
    // `ollama --version` would report a running server's version, so it is given a port that none can have.
    const program = await checkProgram(engine.program, {
      HOME: '/',
      ...process.env,
      OLLAMA_HOST: '127.0.0.1:0',
    });
    if (!program.ok) return program;
    const detail = `${program.detail}; models in ${engine.models ?? defaultOllamaStore(process.env)}`;
    return (engine.models ? missingFolder(engine.models, 'models') : null) ?? { ok: true, detail };
  },
};
