import { Api, readApiKey, rootOf } from './api.js';
import { checkServer } from './checks.js';
import {
  asDeclared,
  type Driver,
  type EngineModel,
  notOurProcess,
  type Prepared,
  RefusedSettingError,
  requireContext,
  type SpecOf,
} from './engine.js';
import { recordResource, releaseResources } from './external-resources.js';
import { listOmlxModels, loadOmlx, type OmlxModel, omlxRequestFields, omlxVersion } from './omlx-api.js';
import { clearOmlxCache } from './omlx-cache.js';
import { refusedArgs, refusedSampler } from './refusals.js';

async function findModel(api: Api, name: string): Promise<OmlxModel> {
  const models = await listOmlxModels(api);
  const found = models.find(({ id }) => id === name) ?? models.find((model) => model.model_alias === name);
  if (found) return found;
  throw new Error(`oMLX has no model ${name}; it has ${models.map(({ id }) => id).join(', ') || 'none'}`);
}

function requireFields(model: EngineModel, known: string[] | null): void {
  const ignored = Object.keys(model.sampler).filter((field) => known && !known.includes(field));
  if (ignored.length > 0) {
    const names = ignored.map((field) => `sampler.${field}`).join(' and ');
    throw new RefusedSettingError(`this version of oMLX ignores ${names} in a request; upgrade it`);
  }
}

/** A running oMLX. A model's context is among its settings there, which an API key cannot change. */
export const omlx: Driver<SpecOf<'omlx'>> = {
  takesWeights: () => false,

  refusals: (_engine, model) => [
    ...refusedSampler(model, {
      repeat_penalty: 'it calls that repetition_penalty',
      typical_p: 'it has none',
    }),
    ...refusedArgs(model, 'a server at a URL takes none'),
  ],

  refusesOverlap: () =>
    'oMLX has one prompt cache for all requests, so an attempt would gain from the others',

  async start(engine, model, host) {
    const root = rootOf(engine.url);
    const apiKey = readApiKey(engine);
    const stop = async (): Promise<void> => void (await releaseResources(host.folder));
    const load = async (api: Api, found: OmlxModel): Promise<void> => {
      if (found.loaded) return;
      const id = found.source_model_id ?? found.id;
      if (!found.is_loading)
        await recordResource(host.folder, { kind: 'omlx', root, id, apiKeyEnv: engine.apiKeyEnv });
      await loadOmlx(api, id);
    };

    const api = new Api(root, host.signal, apiKey);
    const found = await findModel(api, model.id);
    const [build, fields] = await Promise.all([omlxVersion(api), omlxRequestFields(api)]);
    const context = found.max_context_window ?? null;
    // A context that will be refused is not worth a load.
    if ((context ?? Infinity) >= (model.context ?? 0)) await load(api, found);
    return {
      ...notOurProcess(),
      baseUrl: `${root}/v1`,
      apiKey,
      context,
      build,
      flags: { model: found.id, defaultMaxTokens: found.max_tokens ?? null, samplerChecked: fields !== null },
      async prepare(arm, { alone, signal }): Promise<Prepared> {
        requireFields(arm, fields);
        const api = new Api(root, signal, apiKey);
        const now = await findModel(api, found.id);
        requireContext(arm, now.max_context_window ?? null);
        await load(api, now);
        const cacheCleared = alone && (await clearOmlxCache(root, apiKey, signal));
        return { ...asDeclared(arm), modelName: found.id, cacheCleared };
      },
      stop,
    };
  },

  check: (engine) =>
    checkServer(rootOf(engine.url), engine, async (api) => {
      const { length } = await listOmlxModels(api);
      return `oMLX ${(await omlxVersion(api)) ?? 'of an old version'} at ${api.root}; ${length} model(s)`;
    }),
};
