import { join } from 'node:path';
import type { NodeClient } from '#libs/client';
import { Grader } from '#libs/grading';
import type { Progress } from '#libs/programs';
import type {
  ArtifactRef,
  AttemptEnd,
  AttemptOrder,
  AttemptOutcome,
  GradedAttempt,
  Presence,
} from '#libs/protocol';
import { type Sandbox, SandboxError } from '#libs/sandbox';
import type { ModelSpec, NodeSpec } from '#libs/spec';
import { bootId, listFolder, type Logger, messageOf, removeFolder, singleFlight } from '#libs/system';
import { captureEvidence } from './capture.js';
import { endWithoutAgent, type StopReason } from './ending.js';
import { EngineKeeper, type ModelLoadError } from './engine-keeper.js';
import { gradeStoredAttempt } from './grade.js';
import { prepareAttempt } from './prepare.js';
import { recoveredEnd } from './recover.js';
import { runAgent } from './run-agent.js';
import { Slots } from './slots.js';
import { SpoolEntry } from './spool.js';
import { TaskCache } from './task-cache.js';

export interface RunnerOptions {
  node: NodeSpec;
  /** The node's state folder, locked by the caller. */
  folder: string;
  cache: string;
  sandbox: Sandbox;
  api: NodeClient;
  progress: Progress;
  log: Logger;
}

/** Before every attempt that waits. */
const FIRST_IN_LINE = -1;
/** Longer than the pause between tries, so that a problem shows for as long as it lasts. */
const PROBLEM_SHOWN_MS = 15_000;

/**
 * A node's slots, spool and engine. An attempt belongs to the runner, not to whoever asked for it:
 * asking again joins it, and walking away leaves it running.
 */
export class Runner {
  private readonly slots: Slots;
  private readonly engines: EngineKeeper;
  private readonly tasks: TaskCache;
  private readonly grader: Grader;
  private readonly shutdown = new AbortController();
  private readonly live = new Map<string, { stop: AbortController; outcome: Promise<AttemptOutcome> }>();
  private readonly gradeOnce = singleFlight<GradedAttempt>();
  private problem: { message: string; untilMs: number } | null = null;

  constructor(private readonly options: RunnerOptions) {
    this.slots = new Slots(options.node.slots);
    this.engines = new EngineKeeper(options.node, options.folder, options.log);
    this.tasks = new TaskCache(join(options.folder, 'temporary/tasks'), options.api);
    this.grader = new Grader(options.sandbox);
  }

  async status(): Promise<Pick<Presence, 'warm' | 'problem' | 'spooled'>> {
    const spooled = await listFolder(join(this.options.folder, 'spool'));
    const problem = this.problem && performance.now() < this.problem.untilMs ? this.problem.message : null;
    return { warm: this.engines.warm, problem, spooled };
  }

  async warm(model: ModelSpec): Promise<void> {
    const { signal } = this.shutdown;
    const loading = this.slots.run({ rank: Infinity, signal }, () => this.engines.ensure(model, signal));
    await this.unlessShutDown(this.noteProblems(loading));
  }

  /** Starts the attempt, joins it if it is running, or gives its result if it has one. */
  attempt(attemptId: string): Promise<AttemptOutcome> {
    const known = this.live.get(attemptId);
    if (known) return known.outcome;
    this.shutdown.signal.throwIfAborted();
    const stop = new AbortController();
    const outcome = this.noteProblems(this.conduct(attemptId, stop)).finally(() =>
      this.live.delete(attemptId),
    );
    this.live.set(attemptId, { stop, outcome });
    return outcome;
  }

  stop(attemptId: string): void {
    this.live.get(attemptId)?.stop.abort('cancel' satisfies StopReason);
  }

  /** Null if the spool no longer holds the attempt. */
  async upload(attemptId: string): Promise<ArtifactRef[] | null> {
    const entry = this.entryOf(attemptId);
    if ((await entry.read())?.stage !== 'captured') return null;
    return this.noteProblems(this.options.api.upload(await entry.artifacts()));
  }

  grade(attemptId: string): Promise<GradedAttempt> {
    const { api, folder } = this.options;
    const context = {
      api,
      tasks: this.tasks,
      grader: this.grader,
      folder: join(folder, 'temporary/grading'),
    };
    return this.gradeOnce(attemptId, () =>
      this.unlessShutDown(this.noteProblems(this.paperwork(() => gradeStoredAttempt(attemptId, context)))),
    );
  }

  /** Frees the spool of attempts that the ledger has. */
  async forget(attemptIds: string[]): Promise<void> {
    for (const attemptId of attemptIds) if (!this.live.has(attemptId)) await this.entryOf(attemptId).remove();
  }

  /** Interrupts what is running, saves its evidence, and stops the engine. */
  async close(): Promise<void> {
    this.shutdown.abort(new Error('The node is shutting down'));
    for (const { stop } of this.live.values()) stop.abort('shutdown' satisfies StopReason);
    await Promise.allSettled([...this.live.values()].map(({ outcome }) => outcome));
    await this.engines.stop();
  }

  private entryOf(attemptId: string): SpoolEntry {
    return new SpoolEntry(join(this.options.folder, 'spool', attemptId));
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

  /** Work that needs no model. It runs beside attempts, unless the node says otherwise. */
  private async paperwork<T>(job: () => Promise<T>): Promise<T> {
    return this.options.node.gradeAlongside
      ? job()
      : ((await this.slots.run({ rank: FIRST_IN_LINE }, job)) as T);
  }

  private async conduct(attemptId: string, stop: AbortController): Promise<AttemptOutcome> {
    const entry = this.entryOf(attemptId);
    const state = await entry.read();
    const end = state ? await recoveredEnd(entry, state) : await this.runFresh(attemptId, entry, stop);
    if (end && (await entry.read())?.stage !== 'captured')
      await this.paperwork(() => this.capture(entry, end));
    await removeFolder(end ? entry.box : entry.folder);
    return end;
  }

  private async capture(entry: SpoolEntry, end: AttemptEnd): Promise<void> {
    await captureEvidence(this.options.sandbox, entry);
    await entry.write({ stage: 'captured', end });
  }

  private async runFresh(
    attemptId: string,
    entry: SpoolEntry,
    stop: AbortController,
  ): Promise<AttemptOutcome> {
    const { api, sandbox, cache, progress } = this.options;
    const order = await api.order(attemptId);
    // Temporal can lose its last commits and ask again, after the spool has let the attempt go.
    if (!order.wanted) return null;
    const ready = prepareAttempt(order, entry, {
      sandbox,
      cache,
      progress,
      taskFolder: (part) => this.tasks.folderOf(attemptId, order.taskHash, part),
    });
    const ticket = {
      rank: order.rank,
      ready,
      signal: stop.signal,
      canShare: (): boolean => this.engines.isWarm(order.model),
    };
    return this.slots.run(ticket, async () => {
      const end = await this.runInSlot(order, entry, await ready, stop);
      if (end) await entry.write({ stage: 'ended', end, bootId: bootId() });
      // Otherwise it would wait, unsynced, for the whole of the next attempt.
      if (end && !this.options.node.gradeAlongside) await this.capture(entry, end);
      return end;
    });
  }

  private async runInSlot(
    order: AttemptOrder,
    entry: SpoolEntry,
    readOnly: Record<string, string>,
    stop: AbortController,
  ): Promise<AttemptOutcome> {
    const { api, sandbox, log } = this.options;
    const engineKind = this.engines.specOf(order.model)?.kind ?? 'unknown';
    const engine = await this.engines
      .ensure(order.model, stop.signal)
      .catch((error: unknown) => error as ModelLoadError);
    if (stop.signal.aborted || !(await api.admit(order.attemptId))) return null;
    const startedAt = new Date().toISOString();
    if (engine instanceof Error) return endWithoutAgent('ENGINE_FAULT', engine, startedAt, engineKind);

    this.slots.review();
    await entry.write({ stage: 'started', startedAt, engineKind });
    log.info({ trial: order.trialId, attempt: order.attemptId }, 'Attempt started');
    const end = await runAgent({
      order,
      entry,
      engine,
      sandbox,
      readOnly,
      stop,
      shutdown: this.shutdown.signal,
    }).catch((error: unknown) => {
      if (!(error instanceof SandboxError)) throw error;
      return endWithoutAgent('INTERRUPTED', error, startedAt, engineKind);
    });
    log.info({ trial: order.trialId, attempt: order.attemptId, ending: end.ending }, 'Attempt ended');
    if (end.ending === 'ENGINE_FAULT') this.engines.markFaulted();
    return end;
  }
}
