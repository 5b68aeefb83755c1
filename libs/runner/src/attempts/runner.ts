import { join } from 'node:path';
import { RefusedSettingError } from '#libs/engines/drivers';
import { Grader } from '#libs/tasks/grading';
import type {
  ArtifactRef,
  AttemptOutcome,
  CurrentServing,
  EngineProbe,
  Fit,
  FitQuery,
  GradedAttempt,
  PacketContent,
  Presence,
  PresenceReply,
  ProbedAgent,
  ProbeOrder,
  RequestCheck,
  ServingQuery,
  SpeedOutcome,
  SpeedStep,
  TaskCheck,
  TaskRef,
  WarmOrder,
} from '#libs/core/protocol';
import { Provider, RepositoryLayers } from '#libs/tasks/provision';
import type { Containers } from '#libs/sandbox';
import type { Room } from '#libs/engines/memory';
import { FullDiskError } from '#libs/runner/guard';
import { findRoom } from '#libs/runner/machine';
import { type ArmModel, hashOf } from '#libs/core/spec';
import { listFolder, messageOf, singleFlight } from '#libs/host/system';
import { FileHashes, identifyServing, WeightsCache } from '#libs/engines/weights';
import type { NodeContext } from './node-context.js';
import { runAttempt, runWithoutModel } from './run-attempt.js';
import { checkRequests } from './check-requests.js';
import type { StopReason } from './ending.js';
import { EngineManager, ModelLoadError } from './engine-manager.js';
import { Fetcher, type Part } from './fetcher.js';
import { checkStoredTask, gradeStoredAttempt } from './grade.js';
import { Lookahead } from './lookahead.js';
import { ModelSizer } from './model-sizer.js';
import { LiveTranscripts } from './live-transcripts.js';
import { SpeedMeasurer } from './measure-speed.js';
import { newMeters } from './meters.js';
import { Overlap } from './overlap/overlap.js';
import { probeAgent } from './probe-agent.js';
import { makePacket } from './review/packet.js';
import { showOutput } from './show-output.js';
import { runShared, Slots } from './slots.js';
import { spoolEntryOf } from './spool.js';
import { EngineWork } from './stopwatch.js';
import { TaskCache } from './task-cache.js';
import { uploadEvidence } from './upload.js';

export type RunnerOptions = Pick<
  NodeContext,
  'node' | 'home' | 'folder' | 'cache' | 'sandbox' | 'guard' | 'api' | 'progress' | 'log'
> & { containers: Containers | null };
export type RunnerStatus = Pick<
  Presence,
  | 'warm'
  | 'devices'
  | 'running'
  | 'overlapNow'
  | 'undelivered'
  | 'meters'
  | 'engineMs'
  | 'activity'
  | 'paused'
  | 'problem'
  | 'spooled'
>;

/** Longer than the pause between tries, so that a problem shows for as long as it lasts. */
const PROBLEM_SHOWN_MS = 15_000;

/**
 * A node's slots, spool and engine. An attempt belongs to the runner, not to whoever asked for it:
 * asking again joins it, and walking away leaves it running.
 */
export class Runner {
  private readonly context: NodeContext;
  private readonly fetcher: Fetcher;
  private readonly hashes: FileHashes;
  private readonly lookahead: Lookahead;
  private readonly sizer: ModelSizer;
  private readonly speeds: SpeedMeasurer;
  private readonly shutdown = new AbortController();
  private readonly live = new Map<string, { stop: AbortController; outcome: Promise<AttemptOutcome> }>();
  private readonly once = singleFlight<unknown>();
  private problem: { message: string; untilMs: number } | null = null;
  private checking: string | null = null;
  private drained = false;
  /** Spooled attempts that the farm has. */
  private keptCount = 0;
  private lastBusyMs = performance.now();

  constructor(options: RunnerOptions) {
    const { node, folder, cache, guard, api, log } = options;
    const budget = {
      folder: join(cache, 'weights'),
      maxBytes: node.weightsCache,
      spareBytes: node.guard.minFreeDisk,
    };
    this.fetcher = new Fetcher(new WeightsCache(budget, api), log);
    this.hashes = new FileHashes(join(folder, 'hashes'), this.shutdown.signal);
    const overlap = node.overlap > 1 ? new Overlap(node.overlap, log) : null;
    this.context = {
      ...options,
      slots: new Slots(() => overlap?.limit ?? node.slots),
      overlap,
      processor: new Slots(Infinity),
      engines: new EngineManager({ node, folder, cache, fetcher: this.fetcher, hashes: this.hashes, log }),
      tasks: new TaskCache(join(folder, 'temporary/tasks'), api),
      provider: new Provider({ ...options, locks: api }),
      repositories: new RepositoryLayers(join(folder, 'repositories')),
      grader: new Grader(),
      meters: newMeters(),
      engineWork: new EngineWork(),
      live: new LiveTranscripts(),
      shutdown: this.shutdown.signal,
      isHeld: (): boolean => this.drained || guard.hold() !== null,
      running: new Set(),
    };
    this.lookahead = new Lookahead(this.context);
    const { engines } = this.context;
    this.sizer = new ModelSizer({
      node,
      folder,
      farm: api,
      log,
      findRoom: (engine): Room | null =>
        findRoom(
          engines.listDevices().filter((device) => device.engine === engine),
          guard.latest,
          engines.warm?.offload?.hostBytes ?? 0,
        ),
    });
    this.speeds = new SpeedMeasurer(this.context, this.fetcher, this.sizer);
  }

  async status(): Promise<RunnerStatus> {
    const { folder, engines, guard, running, overlap } = this.context;
    const spooled = (await listFolder(join(folder, 'spool'))).map((attemptId) => ({
      attemptId,
      begun: spoolEntryOf(this.context, attemptId).hasBegun(),
    }));
    const problem = this.problem && performance.now() < this.problem.untilMs ? this.problem.message : null;
    const activity = (await engines.activity()) ?? this.speeds.activity ?? this.checking;
    return {
      warm: engines.warm,
      devices: engines.listDevices(),
      running: running.size,
      overlapNow: overlap?.limit ?? 1,
      undelivered: Math.max(0, spooled.filter(({ begun }) => begun).length - running.size - this.keptCount),
      meters: this.context.meters,
      engineMs: this.context.engineWork.totalsMs,
      activity,
      paused: guard.hold()?.reason ?? null,
      problem,
      spooled,
    };
  }

  /** Acts on the farm's reply to a report of this status. */
  async applyPresenceReply(
    { delivered, keptCount, drained, watched, upcoming }: PresenceReply,
    { spooled }: RunnerStatus,
  ): Promise<void> {
    this.drained = drained;
    this.keptCount = keptCount;
    // If it breaks off, the next reply starts it again.
    if (watched) this.once('output', () => showOutput(this.context)).catch(() => undefined);
    for (const { attemptId, begun } of spooled.filter(({ attemptId }) => delivered.includes(attemptId))) {
      const entry = spoolEntryOf(this.context, attemptId);
      // One that has begun since the report is not the one that the farm has let go.
      if (!this.live.has(attemptId) && begun === entry.hasBegun()) await entry.remove();
    }
    this.fetcher.fetchAhead(upcoming && !this.context.isHeld() ? this.partsAhead(upcoming) : []);
    this.lookahead.poke();
  }

  /** Gives the model's memory back while the node takes no work, and a pod's GPU once it has had none for a while. */
  async restIfUnused(): Promise<void> {
    const { slots, engines, isHeld } = this.context;
    if (slots.busy > 0) this.lastBusyMs = performance.now();
    else if (engines.holdsMemory && (isHeld() || performance.now() - this.lastBusyMs > engines.idleTimeoutMs))
      await slots.run({ rank: Infinity }, () => engines.stop());
  }

  findDevices(): Promise<void> {
    return this.context.engines.findDevices();
  }

  /** Takes up the pod that an earlier process of this node left warm, in the background. */
  resumeEngines(): void {
    const { slots, engines, log, shutdown: signal } = this.context;
    slots
      .run({ rank: -Infinity, signal }, () => engines.resume(signal))
      .catch((error: unknown) => log.warn(`Could not take up the model's pod: ${messageOf(error)}`));
  }

  /** Gives what the engine said of the model. Null if the node takes no work. */
  async warm({ model, samples }: WarmOrder): Promise<EngineProbe | null> {
    const { slots, engines, guard, isHeld, shutdown: signal } = this.context;
    await engines.checkWeights(model, { mustExist: true });
    if (slots.busy > 0 && engines.isWarm(model) && samples.length === 0) return engines.probe;
    const loading = slots.run({ rank: Infinity, signal }, async () => {
      if (isHeld()) return null;
      // Its owner may have changed it since, and asking again loads nothing.
      if (engines.specOf(model)?.kind === 'openai') engines.markFaulted();
      // The wait for the slots may have been long.
      await engines.checkWeights(model, { mustExist: true });
      await guard.disk.withRoom(() => engines.ensure(model, signal));
      await this.sizer.recordLoad(model, engines.probe?.context ?? null, engines.warm?.offload ?? null);
      const requests = await this.tryRequests({ model, samples });
      this.lastBusyMs = performance.now();
      return engines.probe && { ...engines.probe, requests };
    });
    return this.unlessShutDown(this.noteProblems(loading));
  }

  measureSpeed(step: SpeedStep): Promise<SpeedOutcome> {
    return this.once(`speed ${hashOf(step)}`, () =>
      this.unlessShutDown(this.noteProblems(this.speeds.measure(step))).finally(
        () => (this.lastBusyMs = performance.now()),
      ),
    ) as Promise<SpeedOutcome>;
  }

  /** It takes no slot. Null if the node has no such engine. */
  identifyServing(query: ServingQuery): Promise<CurrentServing | null> {
    return this.unlessShutDown(identifyServing(this.context.node.engines, query, this.hashes));
  }

  /** It takes no slot. */
  async fitModels(queries: FitQuery[]): Promise<Fit[]> {
    const fits: Fit[] = [];
    for (const query of queries) fits.push(await this.sizer.fit(query));
    return fits;
  }

  /** Starts the attempt, joins it if it is running, or gives its result if it has one. */
  attempt(attemptId: string): Promise<AttemptOutcome> {
    const known = this.live.get(attemptId);
    if (known) return known.outcome;
    this.shutdown.signal.throwIfAborted();
    const stop = new AbortController();
    const outcome = this.noteProblems(
      this.besideOthers(() => this.withLayers((context) => runAttempt(context, attemptId, stop))),
    ).finally(() => {
      this.live.delete(attemptId);
      this.lastBusyMs = performance.now();
    });
    this.live.set(attemptId, { stop, outcome });
    return outcome;
  }

  stop(attemptId: string, reason: StopReason): void {
    this.live.get(attemptId)?.stop.abort(reason);
  }

  /** Null if the spool no longer holds the attempt. */
  upload(attemptId: string): Promise<ArtifactRef[] | null> {
    const entry = spoolEntryOf(this.context, attemptId);
    return this.noteProblems(this.besideOthers(() => uploadEvidence(this.context, entry)));
  }

  grade(attemptId: string, revision: number): Promise<GradedAttempt> {
    return this.runJob(`grade ${attemptId} ${revision}`, (context) =>
      gradeStoredAttempt(context, attemptId, revision),
    );
  }

  makePacket(packetId: string): Promise<PacketContent> {
    return this.runJob(`packet ${packetId}`, (context) => makePacket(context, packetId));
  }

  checkTask(task: TaskRef): Promise<TaskCheck> {
    return this.runJob(`check ${hashOf(task)}`, (context) => checkStoredTask(context, task));
  }

  probeAgent(order: ProbeOrder): Promise<ProbedAgent> {
    return this.runJob(`probe ${hashOf(order)}`, (context) => probeAgent(context, order));
  }

  /** Starts nothing more, and returns once every attempt that has begun is safe in the spool. */
  async finish(): Promise<void> {
    this.drained = true;
    await Promise.allSettled([...this.live.values()].map(({ outcome }) => outcome));
  }

  /** Interrupts what is running, saves its evidence, and stops the engine. */
  async close(): Promise<void> {
    this.shutdown.abort(new Error('The node is shutting down'));
    for (const attemptId of this.live.keys()) this.stop(attemptId, 'shutdown');
    await Promise.all([this.finish(), this.fetcher.stopAhead()]);
    await this.context.engines.stop();
  }

  /** A script answers by the task's prompt, and has no template or sampler to get wrong. */
  private async tryRequests({ model, samples }: WarmOrder): Promise<RequestCheck[]> {
    const { engines, shutdown } = this.context;
    if (samples.length === 0 || engines.specOf(model)?.kind === 'scripted') return [];
    const [engine] = await engines.ready(model, false, shutdown);
    this.checking = `trying each agent's first request on ${model.id}`;
    try {
      return await checkRequests(engine, samples, shutdown);
    } catch (error) {
      engines.markFaulted();
      throw new ModelLoadError(model, error);
    } finally {
      this.checking = null;
    }
  }

  /** The load itself will report a refusal. */
  private partsAhead(model: ArmModel): Part[] {
    try {
      return this.context.engines.partsOf(model);
    } catch (error) {
      if (error instanceof RefusedSettingError) return [];
      throw error;
    }
  }

  /** Asking again, under the same key, joins the job. */
  private runJob<T>(key: string, job: (context: NodeContext) => Promise<T>): Promise<T> {
    return this.once(key, () =>
      this.unlessShutDown(
        this.noteProblems(this.besideOthers(() => runWithoutModel(this.context, () => this.withRoom(job)))),
      ),
    ) as Promise<T>;
  }

  /** A check that met a full disk has failed for no fault of the work, and so may have a reference's. */
  private withRoom<T>(job: (context: NodeContext) => Promise<T>): Promise<T> {
    const { guard, grader } = this.context;
    return guard.disk
      .withRoom(() => this.withLayers(job))
      .catch((error: unknown) => {
        if (error instanceof FullDiskError) grader.forget();
        throw error;
      });
  }

  private besideOthers<T>(job: () => Promise<T>): Promise<T> {
    return runShared(this.context.processor, job);
  }

  private withLayers<T>(job: (context: NodeContext) => Promise<T>): Promise<T> {
    const { context } = this;
    return context.provider.withLayers(context.repositories, (provider) => job({ ...context, provider }));
  }

  private async noteProblems<T>(work: Promise<T>): Promise<T> {
    try {
      return await work;
    } catch (error) {
      this.problem = { message: messageOf(error), untilMs: performance.now() + PROBLEM_SHOWN_MS };
      throw error;
    }
  }

  /** What was cut short by the machine going down is no failed load and no grade. It is done again later. */
  private unlessShutDown<T>(work: Promise<T>): Promise<T> {
    return work.finally(() => this.shutdown.signal.throwIfAborted());
  }
}
