import { randomUUID } from 'node:crypto';
import { ApplicationFailure } from '@temporalio/common';
import pLimit from 'p-limit';
import { presenceSchema, UNMEASURED } from '#libs/core/protocol';
import { computeWarmKey } from '#libs/core/spec';
import { Outage } from './network.js';

const SERVING = { settings: 's', weights: ['w'] };
const FAILURE_TYPES = { ENGINE_FAULT: 'EngineFault', INTERRUPTED: 'Interrupted' };
const GRADING = { cause: null, checks: [], rewards: null, rounds: [], ignoredFiles: [], protectedEdits: [] };

/** Every model's result on every task is known beforehand. */
export const passes = (model, task) => model === 'right' || !['t0', 't2'].includes(task);

/** A node as the farm sees it. Its spool outlives a crash. It runs no agent, and writes each run into `farm.runs`. */
export class SimulatedNode {
  clockOffsetMs = 0;
  /** By attempt: its run, or null before the agent starts. */
  spool = new Map();
  #process = this.#boot();
  #inTurn = pLimit(1);

  constructor(farm, about) {
    Object.assign(this, { farm, about, name: about.name, clock: farm.clock, network: farm.network });
  }

  crash(downMs) {
    this.network.cut(this.name, downMs);
    this.#process.isDead = true;
    this.#process = this.#boot();
  }

  report() {
    return this.#inTurn(() => this.#sendReport());
  }

  async #sendReport() {
    const own = this.#process;
    const spooled = [...this.spool].map(([attemptId, run]) => ({ attemptId, begun: run !== null }));
    const presence = presenceSchema.parse({
      ...{ instance: this.name, platform: 'linux-x64', labels: {}, roles: ['run', 'grade'], slots: 1 },
      ...{ engines: ['e'], sandboxes: [], memoryBytes: null, telemetry: null, undelivered: 0, meters: null },
      ...{ activity: null, paused: null, problem: null, warm: own.warm, running: own.running, spooled },
      ...{ ...this.about, overlapNow: this.about.overlap, clockMs: this.#dateMs },
    });
    const { delivered, drained } = await this.#ask('report', presence);
    if (own.isDead) return;
    own.isDrained = drained;
    for (const { attemptId, begun } of spooled.filter(({ attemptId }) => delivered.includes(attemptId)))
      if (!own.live.has(attemptId) && begun === Boolean(this.spool.get(attemptId)))
        this.spool.delete(attemptId);
  }

  /** A crash leaves it without an answer. */
  async perform(activity, args) {
    const own = this.#process;
    const result = await this[activity](...args);
    if (own.isDead) throw new Outage();
    return result;
  }

  identifyServing() {
    return { ...SERVING, engineKind: 'scripted', changedAtMs: null };
  }

  async warmModel(ref) {
    const own = this.#process;
    const order = await this.#ask('warmOrder', ref);
    if (order) await this.clock.until(() => own.isDead || own.running === 0);
    if (order) await this.#load(own, order.model);
    await this.report();
    return order && { context: 65_536, askedAs: order.model.id, answeredAs: order.model.id };
  }

  async runAttempt(attemptId) {
    const own = this.#process;
    if (!own.live.has(attemptId)) {
      const live = { stop: null };
      live.outcome = this.#attempt(own, attemptId, live).finally(() => own.live.delete(attemptId));
      own.live.set(attemptId, live);
    }
    const end = await own.live.get(attemptId).outcome;
    if (!end) await this.report();
    if (FAILURE_TYPES[end?.ending])
      throw ApplicationFailure.nonRetryable(end.cause, FAILURE_TYPES[end.ending], end);
    return end;
  }

  stopAttempt(attemptId, reason) {
    const live = this.#process.live.get(attemptId);
    if (live) live.stop = reason;
  }

  uploadAttempt(attemptId) {
    if (!this.spool.get(attemptId)?.end)
      throw ApplicationFailure.nonRetryable('It is not in the spool.', 'EvidenceLost');
    return [{ name: 'stdout.log', sha256: attemptId, bytes: 1, sealed: false }];
  }

  /** From the stored evidence alone, which names the run that made it. */
  async gradeAttempt(attemptId, revision) {
    const { evidence } = await this.#ask('gradingOrder', attemptId, revision);
    const { model, task } = this.farm.runs.find((run) => run.attemptId === evidence[0].sha256);
    return { grading: { ...GRADING, grade: passes(model, task) ? 'PASS' : 'FAIL' }, artifacts: [] };
  }

  get #dateMs() {
    return this.farm.startMs + this.clock.nowMs + this.clockOffsetMs;
  }

  #boot() {
    return { isDead: false, isDrained: false, warm: null, running: 0, live: new Map() };
  }

  #ask(method, ...args) {
    return this.farm.askApi(this.name, method, args);
  }

  async #load(own, model) {
    const key = computeWarmKey(model);
    if (own.warm?.key === key) return;
    await this.clock.sleep(1000);
    own.warm = { key, ids: [model.id], loadId: randomUUID(), loadMs: 1000 };
  }

  async #attempt(own, attemptId, live) {
    const known = this.spool.get(attemptId);
    if (known) return known.end ?? this.#end(known, 'INTERRUPTED');
    const order = await this.#ask('order', attemptId);
    if (own.isDead || !order.wanted) return null;
    this.spool.set(attemptId, null);
    await this.clock.until(() => own.isDead || live.stop || own.running < this.about.overlap);
    own.running++;
    const end = await this.#runInSlot(own, order, live).finally(() => own.running--);
    if (!end && !own.isDead) this.spool.delete(attemptId);
    return end;
  }

  async #runInSlot(own, { attemptId, trialId, model }, live) {
    await this.#load(own, model);
    if (own.isDead || own.isDrained || live.stop) return null;
    const askedMs = this.clock.nowMs;
    // If the API does not answer, the agent starts.
    const answer = await this.#ask('admit', attemptId).catch(() => null);
    if (own.isDead || answer?.admitted === false) return null;
    const run = {
      ...{ attemptId, trialId, node: this.name, model: trialId.split('/')[1], task: trialId.split('/')[4] },
      ...{
        askedMs,
        wasAdmitted: answer !== null,
        startMs: this.clock.nowMs,
        startedAt: new Date(this.#dateMs).toISOString(),
      },
    };
    this.farm.runs.push(run);
    this.spool.set(attemptId, run);
    await this.clock.until(() => own.isDead || live.stop, this.network.between(500, 8000));
    if (own.isDead) return null;
    if (live.stop) return this.#end(run, live.stop === 'cancel' ? 'CANCELLED' : 'INTERRUPTED');
    return this.#end(run, this.network.strikes('engine fault', 0.05) ? 'ENGINE_FAULT' : 'EXITED');
  }

  #end(run, ending) {
    run.endMs = this.clock.nowMs;
    const tookMs = run.endMs - run.startMs;
    const queuedMs = this.about.overlap > 1 ? Math.floor(tookMs / 4) : 0;
    return (run.end = {
      ...{
        ...UNMEASURED,
        ending,
        cause: ending === 'EXITED' ? null : 'It was simulated.',
        byShutdown: false,
      },
      ...{
        wallMs: tookMs - queuedMs,
        queuedMs,
        engineMs: Math.floor(tookMs / 2),
        overlap: this.about.overlap,
      },
      ...{ startedAt: run.startedAt, endedAt: new Date(this.#dateMs).toISOString() },
      ...{ sharedEngine: false, engineKind: 'scripted', serving: SERVING },
    });
  }
}
