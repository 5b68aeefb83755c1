import { join } from 'node:path';
import { sumOf, totalOf } from '#libs/core/collections';
import { type Offload, type Placed, roundShare, type Telemetry } from '#libs/core/protocol';
import { findDeclaredOffload } from '#libs/core/spec';
import {
  askOllamaForPlace,
  findOwnWeights,
  listEngineDevices,
  type LoggedLoad,
  placeLoggedLoad,
  readLoggedLoad,
  readUsedDevices,
  RefusedSettingError,
  runsHere,
  type WeightSizes,
} from '#libs/engines/drivers';
import { findFittingContext, openLocalFiles, readModelShape } from '#libs/engines/memory';
import { isMac, messageOf, readTail } from '#libs/host/system';
import { namePresentGpus, sampleMachine, workingGpus } from '#libs/runner/machine';
import type { Part } from './fetcher.js';
import type { Loaded } from './load.js';
import { placeByTelemetry } from './offload-telemetry.js';
import { adviseOnSpill, explainOffload, isAsDeclared } from './offload-refusal.js';

const OUT_OF_MEMORY = /out of memory|ErrorOutOfDeviceMemory|(unable|failed) to allocate/;
const LOG_END_BYTES = 256 * 1024;

export interface OffloadSetting {
  folder: string;
  cache: string;
  env: NodeJS.ProcessEnv;
  slots: number;
  overlap?: number;
  /** Where the pushed weights lie. */
  weights: string | null;
}

async function readSizes(file: string | null): Promise<WeightSizes | null> {
  const shape =
    file &&
    (await openLocalFiles(file)
      .then(readModelShape)
      .catch(() => null));
  if (!shape) return null;
  const { inputBytes, outputBytes, layers } = shape;
  return { inputBytes, movableBytes: outputBytes + sumOf(layers, ({ bytes }) => bytes) };
}

/** The arm's own model gives the share. An auxiliary adds its devices and its bytes. */
export function joinOffloads([own, ...others]: (Offload | null)[]): Offload | null {
  if (!own) return null;
  const all = [own, ...others];
  const added = others.flatMap((one) => one?.devices ?? []).filter((name) => !own.devices.includes(name));
  return {
    ...own,
    devices: [...own.devices, ...added],
    gpuBytes: totalOf(all, (one) => one?.gpuBytes ?? null),
    hostBytes: totalOf(all, (one) => one?.hostBytes ?? null),
  };
}

/** Tells where one load put its model, and refuses a place that was not declared. */
export class OffloadWatch {
  /** As of the last check. Null where it cannot be told. */
  offload: Offload | null = null;
  private isSettled = false;

  private constructor(
    private readonly part: Part,
    private readonly setting: OffloadSetting,
    /** Null for an engine on another machine. */
    readonly before: Telemetry | null,
    private readonly present: string[],
  ) {}

  /** Call it just before the load. */
  static async start(part: Part, setting: OffloadSetting): Promise<OffloadWatch> {
    const before = runsHere(part.spec) ? (await sampleMachine(setting.folder)).telemetry : null;
    return new OffloadWatch(part, setting, before, before ? await namePresentGpus(before.gpus) : []);
  }

  /** Throws a RefusedSettingError. Ollama is asked each time, since it may have loaded the model again. */
  async check({ running, loadLog, server }: Loaded, signal: AbortSignal): Promise<void> {
    if (this.isSettled) return;
    const { spec, model } = this.part;
    const { file, args } = running.asLlamaCpp ?? { file: await this.findFile(), args: running.argv ?? [] };
    const logged = running.findPlace ? null : readLoggedLoad(loadLog);
    const placed = running.findPlace
      ? await running.findPlace(signal)
      : server?.program === 'ollama'
        ? await askOllamaForPlace(running, model.id)
        : await this.measure(logged, args, await readSizes(file));
    if (placed) {
      const offload = await this.complete(placed, logged);
      const declared = findDeclaredOffload({ offload: model.offload, args }, [], offload.layers ?? undefined);
      if (!isAsDeclared(offload, declared)) {
        const freeBytes = this.findFreeBytes(offload, logged);
        const { slots, overlap } = this.setting;
        const query = file && freeBytes !== null && { file, args, slots, overlap, freeBytes };
        const fittingContext = query ? await findFittingContext(query) : null;
        const seesGpu = offload.gpuShare !== 0 || Boolean(logged?.devices.length);
        const facts = { context: running.context, fittingContext, freeBytes, seesGpu, present: this.present };
        throw new RefusedSettingError(explainOffload(offload, declared, { ...facts, spec }));
      }
      this.offload = offload;
    }
    this.isSettled = !running.findPlace;
  }

  /** With a number of layers in its args, llama.cpp does not spill, and runs out of memory instead. */
  async explainFailure(error: unknown): Promise<unknown> {
    const { spec, model } = this.part;
    if (spec.kind !== 'llama.cpp' || !messageOf(error).includes('Its log ends')) return error;
    const { folder, slots, overlap } = this.setting;
    const log = await readTail(join(folder, 'engine.log'), LOG_END_BYTES);
    const freeBytes = totalOf(readUsedDevices(log), (device) => device.freeBytes);
    const file = await this.findFile();
    if (!OUT_OF_MEMORY.test(log) || freeBytes === null || !file) return error;
    const fittingContext = await findFittingContext({
      file,
      args: [...spec.args, ...model.args],
      slots,
      overlap,
      freeBytes,
    });
    const advice = adviseOnSpill({ freeBytes, context: model.context ?? null, fittingContext });
    return new Error(`it ran out of memory. ${advice}. In the end ${messageOf(error)}`, { cause: error });
  }

  private async findFile(): Promise<string | null> {
    const { spec, model } = this.part;
    return this.setting.weights ?? (await findOwnWeights(spec, model.id))?.file ?? null;
  }

  private async measure(
    logged: LoggedLoad | null,
    args: string[],
    sizes: WeightSizes | null,
  ): Promise<Placed | null> {
    const { before, part, present } = this;
    if (logged) return placeLoggedLoad(logged, args, sizes);
    if (!before) return null;
    return placeByTelemetry({
      // With its log turned off, llama.cpp is a command like any other.
      kind: part.spec.kind === 'llama.cpp' ? 'command' : part.spec.kind,
      before,
      after: (await sampleMachine(this.setting.folder)).telemetry,
      weightsBytes: sizes?.movableBytes ?? null,
      hasGpu: present.length > 0,
      isMac,
    });
  }

  /** Adds what only the machine can tell. */
  private async complete(placed: Placed, logged: LoggedLoad | null): Promise<Offload> {
    const gpus = workingGpus(this.before?.gpus ?? []);
    let { devices, gpuShare } = placed;
    if (devices.length === 0 && gpuShare !== 0) devices = gpus.map(({ name }) => name);
    // Some drivers grant more than a card has, and keep the rest in host memory.
    const vramBytes = totalOf(gpus, ({ vramTotalBytes }) => vramTotalBytes) ?? Infinity;
    const gpuBytes = placed.gpuBytes ?? 0;
    if (logged && gpuShare && devices.length <= gpus.length && gpuBytes > vramBytes)
      gpuShare = roundShare((gpuShare * vramBytes) / gpuBytes);
    const spilled = gpuShare === 0 ? await this.hasGpu(logged) : gpuShare !== null && gpuShare < 1;
    return { ...placed, devices, gpuShare, spilled };
  }

  private async hasGpu(logged: LoggedLoad | null): Promise<boolean> {
    const { spec } = this.part;
    if (this.present.length > 0 || logged?.devices.length) return true;
    if (spec.kind === 'kubernetes') return spec.gpus > 0;
    if (spec.kind !== 'llama.cpp') return false;
    // Telemetry knows only some makes, and the args may have hidden the device.
    const { cache, env } = this.setting;
    const seen = await listEngineDevices({ ...spec, args: [] }, cache, env).catch(() => null);
    return Boolean(seen?.length);
  }

  private findFreeBytes({ gpuBytes }: Offload, logged: LoggedLoad | null): number | null {
    if (logged) return totalOf(logged.devices, ({ freeBytes }) => freeBytes);
    const measured = totalOf(workingGpus(this.before?.gpus ?? []), ({ vramTotalBytes, vramUsedBytes }) =>
      vramTotalBytes === null || vramUsedBytes === null ? null : vramTotalBytes - vramUsedBytes,
    );
    // What the engine took is all that it found.
    return measured ?? (gpuBytes || null);
  }
}
