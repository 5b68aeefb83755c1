import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { z } from 'zod';
import { findRefusedSetting, provideEngine, RefusedSettingError } from '#libs/engines/drivers';
import { findListener } from '#libs/runner/machine';
import {
  type Device,
  type EngineProbe,
  type Offload,
  type Presence,
  presenceSchema,
  type ServingIdentity,
} from '#libs/core/protocol';
import {
  type AgentSpec,
  type ArmModel,
  type EngineSpec,
  frozenPart,
  listKeyVariables,
  type NodeSpec,
  partsOf,
  type ServedModel,
  computeWarmKey,
} from '#libs/core/spec';
import {
  type Logger,
  messageOf,
  readJson,
  unlessAborted,
  withDeadline,
  writeJsonDurably,
} from '#libs/host/system';
import { type FileHashes, identifySurveys, type Lease, WeightsError } from '#libs/engines/weights';
import { DeviceWatch } from './devices.js';
import type { Fetcher, Part } from './fetcher.js';
import { endLeftoverEngines, listEngineFolders, load, type Loaded, podsFileOf, routeTo } from './load.js';
import { joinOffloads, OffloadWatch } from './offload-watch.js';
import { WeightsWatch } from './weights-watch.js';

export class ModelLoadError extends Error {
  override readonly name = 'ModelLoadError';

  constructor({ engine, id }: ServedModel, cause: unknown) {
    super(`Engine "${engine}" could not load ${id}: ${messageOf(cause)}`, { cause });
  }
}

/** A refused setting is no failed load: the engine is sound, and trying again will not help. */
function failureOf(model: ServedModel, cause: unknown): Error {
  return cause instanceof RefusedSettingError
    ? refusal(model, cause.message)
    : new ModelLoadError(model, cause);
}

function refusal({ engine, id }: ServedModel, why: string): RefusedSettingError {
  return new RefusedSettingError(`Engine "${engine}" refuses ${id}: ${why}`);
}

/** A loaded model, readied for one attempt. */
export interface ReadyEngine extends Loaded {
  route: Awaited<ReturnType<typeof routeTo>>;
  /** Of all the arm's engines, as they were loaded. */
  serving: ServingIdentity;
  offload: Offload | null;
}

/** What the node had in pods when it last looked. */
const leftRunningSchema = z.object({ arm: frozenPart<ArmModel>(), warm: presenceSchema.shape.warm });
type LeftRunning = z.output<typeof leftRunningSchema>;

export interface EngineManagerOptions {
  node: NodeSpec;
  folder: string;
  cache: string;
  fetcher: Fetcher;
  hashes: FileHashes;
  log: Logger;
}

/** Keeps one arm's models warm. The caller sees to it that no attempt is running when they change. */
export class EngineManager {
  private loaded: Loaded[] = [];
  private leases: Lease[] = [];
  private watches: WeightsWatch[] = [];
  private places: OffloadWatch[] = [];
  private serving: ServingIdentity | null = null;
  private current: Presence['warm'] = null;
  private loading: string | null = null;

  private installing: { title: string; sinceMs: number } | null = null;
  private isEnsuring = false;
  private readonly deviceWatch: DeviceWatch;

  constructor(private readonly options: EngineManagerOptions) {
    this.deviceWatch = new DeviceWatch({ ...options, env: this.environment() });
  }

  get warm(): Presence['warm'] {
    return this.loaded.some(({ running }) => running.died.aborted) ? null : this.current;
  }

  /** Of the arm's own model. */
  get probe(): EngineProbe | null {
    return this.loaded[0]?.probe ?? null;
  }

  get holdsMemory(): boolean {
    return this.loaded.length > 0;
  }

  /** `checkWeights` has found other weights than those that are loaded. The next `ensure` loads them. */
  private get isStale(): boolean {
    return this.watches.some(({ hasChanged }) => hasChanged);
  }

  /** A process of the node's own stays warm for good. */
  get idleTimeoutMs(): number {
    return Math.min(
      ...this.loaded.map(({ spec }) => (spec.kind === 'kubernetes' ? spec.idleTimeout : Infinity)),
    );
  }

  /** As last seen with nothing loaded. Asking starts another look, if one is due. */
  listDevices(): Device[] {
    if (!this.holdsMemory && !this.isEnsuring) void this.deviceWatch.lookIfDue();
    return this.deviceWatch.devices;
  }

  /** So that a node's first report has them. */
  findDevices(): Promise<void> {
    return this.deviceWatch.lookIfDue();
  }

  async activity(): Promise<string | null> {
    const { installing } = this;
    if (installing)
      return `${installing.title}, ${Math.round((performance.now() - installing.sinceMs) / 1000)} s so far`;
    return (await this.options.fetcher.activity()) ?? (this.loading && `loading ${this.loading}`);
  }

  isWarm(model: ArmModel, agent?: AgentSpec): boolean {
    const viaMessages = agent?.kind === 'claude-code' || agent?.kind === 'command';
    return (
      this.warm?.key === computeWarmKey(model) &&
      !this.isStale &&
      partsOf(model).every(
        (part, index) => this.loaded[index]?.running.servesSampler?.(part, viaMessages) ?? true,
      )
    );
  }

  specOf({ engine }: ServedModel): EngineSpec | undefined {
    const { engines } = this.options.node;
    return Object.hasOwn(engines, engine) ? engines[engine] : undefined;
  }

  /** Throws a RefusedSettingError if this node could never serve the arm as declared. */
  partsOf(arm: ArmModel): Part[] {
    const { name, slots, overlap } = this.options.node;
    return partsOf(arm).map((model) => {
      const spec = this.specOf(model);
      if (!spec) throw refusal(model, `node ${name} has no such engine`);
      const why = findRefusedSetting(spec, model, slots, overlap);
      if (why) throw refusal(model, why);
      return { spec, model };
    });
  }

  /** Quick, and safe beside running attempts. */
  async checkWeights(arm: ArmModel, { mustExist }: { mustExist: boolean }): Promise<void> {
    if (this.isWarm(arm)) await Promise.all(this.watches.map((watch) => watch.check(mustExist)));
  }

  /** The engines are restarted before their next use. */
  markFaulted(): void {
    this.current = null;
  }

  /** Finds the pods that a crash left running, or removes them if this node can no longer use them. */
  async resume(signal: AbortSignal): Promise<void> {
    const left = await readJson(this.podsFile, leftRunningSchema);
    if (!left) return;
    const inPods = partsOf(left.arm).some((model) => this.specOf(model)?.kind === 'kubernetes');
    try {
      if (inPods) await this.ensure(left.arm, signal, left.warm);
    } finally {
      if (!this.holdsMemory) await endLeftoverEngines(this.options.folder);
    }
  }

  /** Loads the arm's models unless they are warm, after freeing the old ones. Throws a ModelLoadError that says why not. */
  async ensure(arm: ArmModel, signal: AbortSignal, earlier: Presence['warm'] = null): Promise<void> {
    const parts = this.partsOf(arm);
    if (this.isWarm(arm) && (await this.listenersAreSame())) return;
    const recordPods = async (): Promise<void> => {
      if (parts.some(({ spec }) => spec.kind === 'kubernetes'))
        await writeJsonDurably(this.podsFile, { arm, warm: this.current } satisfies LeftRunning);
    };
    this.isEnsuring = true;
    try {
      await this.stop();
      await recordPods();
      const provided: Part[] = [];
      for (const part of parts) provided.push(await this.provide(part, signal));
      const paths: (string | null)[] = [];
      const watches: WeightsWatch[] = [];
      for (const part of parts) {
        const path = await this.fetch(part, signal);
        paths.push(path);
        watches.push(await WeightsWatch.start(part, path));
      }
      // The weights are hashed while they load.
      const identified = identifySurveys(
        watches.map(({ atLoad }) => atLoad),
        this.options.hashes,
      );
      await this.deviceWatch.lookIfDue();
      let loadMs = 0;
      for (const [index, part] of provided.entries())
        loadMs += await this.load(part, index, paths[index] ?? null, signal);
      this.serving = await this.confirm(arm, identified, watches, signal);
      this.watches = watches;
      // A pod that was found warm is no new load, and would make loads look quick.
      const resumed = this.loaded.every(({ running }) => running.wasWarm) ? earlier : null;
      this.current = resumed ?? {
        key: computeWarmKey(arm),
        ids: parts.map(({ model }) => model.id),
        loadId: randomUUID(),
        loadMs,
        offload: joinOffloads(this.places.map(({ offload }) => offload)),
      };
      await recordPods();
    } catch (error) {
      await this.stop();
      throw error;
    } finally {
      this.isEnsuring = false;
    }
  }

  /** The arm's own engine, then its auxiliary's. `alone`: no other attempt uses them, so caches may be cleared. */
  async ready(
    arm: ArmModel,
    alone: boolean,
    stopping: AbortSignal,
    { agent, seat }: { agent?: AgentSpec; seat?: number | undefined } = {},
  ): Promise<[ReadyEngine, ReadyEngine?]> {
    if (!this.isWarm(arm, agent)) this.markFaulted();
    await this.ensure(arm, stopping);
    const serving = this.serving as ServingIdentity;
    const engines: ReadyEngine[] = [];
    for (const [index, model] of partsOf(arm).entries()) {
      const loaded = this.loaded[index] as Loaded;
      const place = this.places[index] as OffloadWatch;
      const route = await withDeadline(loaded.spec.loadTimeout, stopping, async (signal) => {
        const routed = await routeTo(loaded, model, { alone, seat, signal });
        await place.check(loaded, signal);
        return routed;
      }).catch((error: unknown) => {
        throw failureOf(model, error);
      });
      engines.push({ ...loaded, route, serving, offload: place.offload });
    }
    return engines as [ReadyEngine, ReadyEngine?];
  }

  async stop(): Promise<void> {
    const { loaded, leases } = this;
    [this.loaded, this.leases, this.watches, this.places, this.current] = [[], [], [], [], null];
    await Promise.all(loaded.map(({ running }) => running.stop())).finally(() => {
      for (const { release } of leases) release();
    });
    await rm(this.podsFile, { force: true });
  }

  private get podsFile(): string {
    return podsFileOf(this.options.folder);
  }

  /** A server that someone restarted has lost what we loaded. */
  private async listenersAreSame(): Promise<boolean> {
    const now = await Promise.all(this.loaded.map(({ running }) => findListener(running.baseUrl)));
    return this.loaded.every(({ listener }, index) => listener === now[index]);
  }

  /** A farm that is out of reach is no failed load: that error passes, and the caller tries again. */
  private async fetch(part: Part, signal: AbortSignal): Promise<string | null> {
    const lease = await this.options.fetcher.lease(part, signal).catch((error: unknown) => {
      throw error instanceof WeightsError ? new ModelLoadError(part.model, error) : error;
    });
    if (lease) this.leases.push(lease);
    return lease?.path ?? null;
  }

  /** An install is no part of the load, and has no deadline. */
  private async provide({ spec, model }: Part, signal: AbortSignal): Promise<Part> {
    const { cache, log } = this.options;
    const progress = <T>(title: string, step: () => Promise<T>): Promise<T> => {
      log.info(title);
      this.installing = {
        title: title.replace(/^./, (first) => first.toLowerCase()),
        sinceMs: performance.now(),
      };
      this.deviceWatch.markOutdated();
      return step();
    };
    const provided = await unlessAborted(provideEngine(spec, model.build, { cache, progress }), signal)
      .catch((error: unknown) => {
        throw failureOf(model, error);
      })
      .finally(() => (this.installing = null));
    if (!provided) throw new ModelLoadError(model, 'it was stopped while its engine was being installed');
    return { spec: provided, model };
  }

  /** Gives the time until the model's first answer. */
  private async load(
    { spec, model }: Part,
    index: number,
    weights: string | null,
    signal: AbortSignal,
  ): Promise<number> {
    const { node, cache, log } = this.options;
    const folder = listEngineFolders(this.options.folder)[index] as string;
    log.info({ engine: model.engine, model: model.id }, 'Loading a model');
    this.loading = model.id;
    try {
      const host = { folder, weights, slots: node.slots, overlap: node.overlap, env: this.environment() };
      const place = await OffloadWatch.start({ spec, model }, { ...host, cache });
      const startedMs = performance.now();
      const loaded = await load(spec, model, { ...host, signal, gpus: place.before?.gpus }).catch(
        async (error: unknown) => {
          throw await place.explainFailure(error);
        },
      );
      const loadMs = Math.round(performance.now() - startedMs);
      this.loaded.push(loaded);
      this.places.push(place);
      await withDeadline(spec.probeTimeout, signal, (inTime) => place.check(loaded, inTime));
      return loadMs;
    } catch (error) {
      throw failureOf(model, error);
    } finally {
      this.loading = null;
    }
  }

  /** Waits for the hashes. They are those of what the engines read only if no file has changed meanwhile. */
  private async confirm(
    arm: ArmModel,
    identified: Promise<ServingIdentity>,
    watches: WeightsWatch[],
    signal: AbortSignal,
  ): Promise<ServingIdentity> {
    this.loading = arm.id;
    const serving = await unlessAborted(identified, signal).finally(() => (this.loading = null));
    if (!serving) throw new ModelLoadError(arm, 'it was stopped while its weights were being hashed');
    for (const watch of watches) {
      await watch.check(false);
      if (watch.hasChanged) throw new ModelLoadError(watch.part.model, 'its files changed during the load');
    }
    return serving;
  }

  private environment(): NodeJS.ProcessEnv {
    const keys = listKeyVariables(this.options.node);
    return Object.fromEntries(
      Object.entries(process.env).filter(([name]) => !name.startsWith('TRIALFARM_') && !keys.includes(name)),
    );
  }
}
