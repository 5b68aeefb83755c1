import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { range } from 'd3-array';
import { z } from 'zod';
import { cacheFolder, exec, messageOf } from '#libs/host/system';
import { Api, nullOn, rootOf } from './api.js';
import { checkProgram, missingFolder, requireProgram } from './checks.js';
import { type Driver, type Prepared, RefusedSettingError, requireContext, type SpecOf } from './engine.js';
import { findGgufs, requireWholeModel } from './gguf.js';
import {
  cacheRamArg,
  listFilesIn,
  overlapArgs,
  refusedOptions,
  refuseOverlap,
  sizedArgs,
} from './llama-cpp-args.js';
import {
  findLlamaProgram,
  identifyCondaBuild,
  LLAMA_SERVER,
  provideLlamaProgram,
} from './llama-cpp-build.js';
import { findLogVariables, listLlamaDevices } from './llama-cpp-devices.js';
import { OwnSlots, touchSlot } from './llama-cpp-slots.js';
import { refusedSampler } from './refusals.js';
import { llamaSamplerArgs, llamaServesSampler } from './sampler-reach.js';
import { startServer } from './server-process.js';
import { FEW_CHECKPOINTS, variablesLike } from './variables.js';

const propsSchema = z.object({
  default_generation_settings: z.object({ n_ctx: z.int() }),
  total_slots: z.int().optional(),
  build_info: z.string().optional(),
});

const NOT_YET_INSTALLED = { ok: true, detail: 'the node installs it from conda-forge, for its first model' };

function environmentFrom(inherited: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const { LLAMA_ARG_KV_UNIFIED, LLAMA_API_KEY, ...kept } = inherited;
  // Nothing clears the prompt cache in host memory, and an erased slot is refilled from it. It is turned
  // off by a variable because builds older than that cache would refuse the option.
  return { LLAMA_ARG_CACHE_RAM: '0', ...kept };
}

/** The variables that say where a model goes, as the options that they stand for. */
function optionsIn(env: NodeJS.ProcessEnv): string[] {
  const valued = ['N_GPU_LAYERS', 'DEVICE', 'N_CPU_MOE', 'OVERRIDE_TENSOR'].flatMap((name) => {
    const value = env[`LLAMA_ARG_${name}`];
    return value ? [`--${name.toLowerCase().replaceAll('_', '-')}`, value] : [];
  });
  return [
    ...valued,
    ...(/^(1|on|true|enabled)$/.test(env.LLAMA_ARG_CPU_MOE ?? '') ? ['--cpu-moe'] : []),
    ...(/^(0|off|false|disabled)$/.test(env.LLAMA_ARG_KV_OFFLOAD ?? '') ? ['--no-kv-offload'] : []),
  ];
}

/** False if this server cannot, as some cannot with a vision projector. */
async function eraseSlots(api: Api, slots: number[]): Promise<boolean> {
  for (const slot of slots) {
    const answer = await api.send('POST', `/slots/${slot}?action=erase`, {}).catch(nullOn(400, 404, 501));
    if (answer === null) return false;
  }
  return true;
}

/** Builds before March 2026 take the field and do nothing. The number of a build is no guide: conda's are all 1. */
export async function lacksThinkingBudget(program: string): Promise<boolean> {
  return !(await exec(program, ['--help'])).stdout.includes('--reasoning-budget-message');
}

export const llamaCpp: Driver<SpecOf<'llama.cpp'>> = {
  takesWeights: () => true,

  ownFileOf: (engine, id) => resolve(engine.models, id),

  findOwnWeights: async (engine, id) => ({ file: resolve(engine.models, id) }),

  listSettingFiles: (engine) => listFilesIn(engine.args),

  refusals: (engine, model, slots) => [
    ...refusedSampler(model, { repetition_penalty: 'it calls that repeat_penalty' }),
    ...refusedOptions(engine, model, slots),
  ],

  refusesOverlap: refuseOverlap,

  provide: async (engine, build, context) => ({
    ...engine,
    program: await provideLlamaProgram(engine, build, context),
  }),

  async listDevices(engine, cache, env) {
    const program = await findLlamaProgram(engine, cache);
    return program === null ? null : listLlamaDevices(program, engine.args, env);
  },

  async start(engine, model, host) {
    const weights = host.weights ?? resolve(engine.models, model.id);
    requireWholeModel(weights);
    const program = await requireProgram(engine.program ?? LLAMA_SERVER);
    const env = environmentFrom(host.env);
    const wanted = Object.entries({ ...FEW_CHECKPOINTS, ...(await findLogVariables(program, env)) });
    const nodeVariables = Object.fromEntries(wanted.filter(([name]) => env[name] === undefined));
    const args = [
      ...sizedArgs(engine, model, host.slots),
      ...(model.offload === 'none' ? ['-dev', 'none'] : []),
    ];
    const cachesInRam = Number(cacheRamArg(engine, model) ?? env.LLAMA_ARG_CACHE_RAM) !== 0;
    const { overlap = 1 } = host;
    if (overlap > 1 && cachesInRam)
      throw new RefusedSettingError(
        "with --cache-ram, attempts that overlap would gain from each other's prompts; set it to 0",
      );
    // Nothing is saved there, but without such a folder the server refuses to erase a slot.
    const slotFolder = join(host.folder, 'llama-slots');
    await mkdir(slotFolder, { recursive: true });

    const samplerArgs = llamaSamplerArgs(model);
    const commandFor = (port: number | string, attempts: number): string[] => [
      ...[
        program,
        '-m',
        weights,
        '--alias',
        model.id,
        '--jinja',
        '--offline',
        '--slot-save-path',
        slotFolder,
      ],
      ...[...args, ...overlapArgs(args, attempts), '--host', '127.0.0.1', '--port', String(port)],
      ...samplerArgs,
    ];
    const server = await startServer(host, {
      commandFor: (port) => commandFor(port, overlap),
      envFor: () => ({ ...env, ...nodeVariables }),
      readyPath: '/health',
    });
    const root = rootOf(server.baseUrl);
    const props = await new Api(root, host.signal)
      .ask('/props', propsSchema)
      .catch(async (error: unknown) => {
        await server.stop();
        throw new Error(`${program} did not report its context at /props`, { cause: error });
      });
    const context = props.default_generation_settings.n_ctx;
    const allSlots = props.total_slots ?? host.slots * overlap;
    const slots = allSlots / overlap;
    if (overlap > 1)
      await touchSlot(new Api(root, host.signal), 0).catch((error: unknown) => {
        throw new RefusedSettingError(
          `this build cannot keep each attempt to its own slot, which overlap needs: ${messageOf(error)}`,
        );
      });
    const ownBuild = props.build_info ?? null;
    const conda = await identifyCondaBuild(program);
    let lacking: Promise<boolean> | undefined;
    return {
      ...server,
      argvAlone: commandFor(new URL(root).port, 1),
      samplerArgs,
      servesSampler: (arm, viaMessages) => llamaServesSampler(model, arm, viaMessages),
      ignoresThinkingBudget: () => (lacking ??= lacksThinkingBudget(program)),
      context,
      build: conda ? `${conda.version} (conda ${conda.variant})` : ownBuild,
      ownBuild,
      packageVersion: conda?.version,
      nodeVariables,
      asLlamaCpp: { file: weights, args: [...optionsIn(env), ...engine.args, ...model.args] },
      flags: { ...variablesLike(/^(LLAMA_ARG|GGML)_/, env), slots },
      async prepare(arm, options): Promise<Prepared> {
        const prepared = await server.prepare(arm, options);
        requireContext(arm, context);
        const { alone, seat, signal } = options;
        const own = range(slots).map((index) => (seat ?? 0) * slots + index);
        const erased = (alone || seat !== undefined) && (await eraseSlots(new Api(root, signal), own));
        return {
          ...prepared,
          cacheCleared: erased && !cachesInRam,
          ...(overlap > 1 && { ownSlots: new OwnSlots(root, own, allSlots) }),
        };
      },
    };
  },

  async check(engine) {
    const path = engine.program ?? (await findLlamaProgram(engine, cacheFolder()));
    const program = path ? await checkProgram(path) : NOT_YET_INSTALLED;
    if (!program.ok) return program;
    const { length } = await findGgufs(engine.models);
    const conda = path ? await identifyCondaBuild(await requireProgram(path)) : null;
    const about = conda ? `${path}, version ${conda.version} (conda ${conda.variant})` : program.detail;
    const detail = `${about}; ${length} model(s) in ${engine.models}`;
    return missingFolder(engine.models, 'models') ?? { ok: true, detail };
  },
};
