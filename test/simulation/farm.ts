// A farm in one process: the real workflows, control activities, reconciler, node API and ledger, on a real Postgres.

import 'reflect-metadata';
import { Readable } from 'node:stream';
import { vi } from 'vitest';
import { createControlActivities } from '#activities/control';
import { measure } from '#libs/analysis/audit';
import { laneId, nodeQueue } from '#libs/core/protocol';
import * as store from '#libs/store/ledger';
import { AttemptAnalyser } from '../../activities/control/src/attempt-analyser.js';
import { NodeWorkService } from '../../services/api/src/nodes/node-work.service.js';
import { reconcile } from '../../services/controller/src/reconcile.js';
import * as workflows from '../../workflows/src/index.js';
import { Clock } from './clock.js';
import { Network, Outage } from './network.js';
import { SimulatedNode } from './node.js';
import { Temporal } from './temporal.js';

export const REPORT_MS = 3000;
const TIMEOUTS = {
  heartbeatMs: 20_000,
  pollMs: 10_000,
  retryPauseMs: 1000,
  reconcileMs: 20_000,
  historyEvents: 100,
};
const NODES = [
  { name: 'a', hardware: 'x', overlap: 2 },
  { name: 'b', hardware: 'x', overlap: 1 },
  { name: 'c', hardware: 'y', overlap: 3 },
];
const ANALYSIS = {
  findings: [],
  measurements: { ...measure({ exchanges: [], turns: [], uses: [] }), counters: [] },
  traits: { fingerprint: {}, tools: null, remote: false, firstRequestBytes: null, firstRequestTokens: null },
};

/** In sessions that begin afterwards, `now()` is what the table `clock` says. */
export async function prepareDatabase(ledger) {
  const [{ name }] = await ledger.$queryRaw`SELECT current_database()::text AS name`;
  for (const statement of [
    'CREATE TABLE clock AS SELECT now() AS at',
    "CREATE FUNCTION public.now() RETURNS timestamptz STABLE LANGUAGE sql AS 'SELECT at FROM clock'",
    `ALTER DATABASE ${name} SET search_path = public, pg_catalog`,
    `ALTER DATABASE ${name} SET synchronous_commit = off`,
  ])
    await ledger.$executeRawUnsafe(statement);
  await ledger.$disconnect();
}

export class SimulatedFarm {
  clock = new Clock();
  startMs = Date.UTC(2040, 0, 1);
  /** How far the clocks of the services and of Postgres are off. */
  offsetsMs = { services: 0, postgres: 0 };
  /** Every start of an agent, as its node knows it. */
  runs = [];
  /** When the ledger first named each attempt. */
  orderedMs = new Map();
  /** Every report that the API took. */
  reports = [];
  /** Errors that the simulation did not cause. */
  errors = [];

  constructor(ledger, seed) {
    this.ledger = ledger;
    this.network = new Network(this.clock, seed);
    this.nodes = NODES.map((about) => new SimulatedNode(this, about));
    const perform = (...call) => this.#perform(...call);
    this.temporal = new Temporal({
      network: this.network,
      workflows,
      perform,
      onFailure: (error) => this.errors.push(error),
    });
    this.dispatcher = this.#createDispatcher();
    // No attempt has evidence to audit.
    vi.spyOn(AttemptAnalyser.prototype, 'graded').mockResolvedValue(ANALYSIS);
    vi.spyOn(AttemptAnalyser.prototype, 'ifUngraded').mockResolvedValue(null);
    const artifacts = { open: () => Readable.from([]) };
    this.control = createControlActivities(this.#connect('controller'), artifacts);
    const backends = {
      ledger: this.#connect('api'),
      store: artifacts,
      dispatcher: this.dispatcher,
      hint: () => undefined,
    };
    const unused = new Proxy({}, { get: () => () => false });
    this.api = new NodeWorkService(backends, unused, unused, unused, unused);
  }

  async start() {
    this.#setDate();
    for (const { name } of this.nodes)
      await store.enrolNode(this.ledger, { name, roles: ['run', 'grade'] }, null);
    for (const node of this.nodes) this.repeat(REPORT_MS, () => node.report());
    this.repeat(
      REPORT_MS,
      () => this.network.isUp('api', 'postgres') && this.work(() => this.#countAbsence()),
    );
    this.repeat(TIMEOUTS.reconcileMs, () => this.reconcile());
  }

  async runUntil(isDone) {
    while (!isDone()) await this.clock.advance(() => this.#setDate());
  }

  /** For as long as the clock is advanced. */
  repeat(everyMs, job) {
    void this.clock
      .sleep(this.network.between(everyMs / 2, everyMs))
      .then(job)
      .catch((error) => this.#note(error))
      .then(() => this.repeat(everyMs, job));
  }

  /** For all that uses the ledger. */
  work(job) {
    return this.clock.hold(job).catch((error) => {
      this.#note(error);
      throw error;
    });
  }

  async reconcile() {
    if (this.network.isUp('controller', 'postgres', 'temporal'))
      await this.work(() => reconcile(this.ledger, this.dispatcher));
  }

  /** HTTP repeats nothing by itself, but a report that its node has given up on may still arrive. */
  askApi(name, method, args) {
    const answer = async () => {
      const node = await store.findNode(this.ledger, name);
      const reply = await this.api[method](node, ...args);
      if (method === 'report')
        this.reports.push({ node: name, atMs: this.clock.nowMs, spooled: args[0].spooled });
      return reply;
    };
    return this.network.call([name, `${name} to api`, 'api', 'postgres'], () => this.work(answer), {
      mayRepeat: method === 'report',
    });
  }

  #perform(taskQueue, name, args) {
    if (!taskQueue)
      return this.network.call(['controller', 'postgres', 'temporal'], () =>
        this.work(() => this.#control(name, args)),
      );
    const partsOf = (node) => [node.name, `${node.name} to temporal`, 'temporal'];
    const present = this.nodes.filter((node) => this.network.isUp(...partsOf(node)));
    // Any node takes work from the graders' queue.
    const node =
      this.nodes.find((one) => nodeQueue(one.name) === taskQueue) ??
      this.network.pick(present.length > 0 ? present : this.nodes);
    return this.network.call(partsOf(node), () => node.perform(name, args));
  }

  async #control(name, args) {
    const result = await this.control[name](...args);
    if (result?.kind === 'run' && !this.orderedMs.has(result.attemptId))
      this.orderedMs.set(result.attemptId, this.clock.nowMs);
    return result;
  }

  /** Other work may come before each transaction. The process may die there, and Postgres just before the commit. */
  #connect(process) {
    const { ledger, network } = this;
    const $transaction = async (change) => {
      await this.clock.interrupt(network.drawDelayMs());
      if (!network.isUp(process, 'postgres')) throw new Outage();
      return ledger.$transaction(async (db) => {
        const result = await change(db);
        if (network.strikes('lost transaction', 0.02)) throw new Outage();
        return result;
      });
    };
    return new Proxy(ledger, { get: (_, key) => (key === '$transaction' ? $transaction : ledger[key]) });
  }

  #createDispatcher() {
    const start = async (type, id, input) => {
      if (this.network.isUp('temporal')) this.temporal.start(type, id, { ...input, timeouts: TIMEOUTS });
    };
    const wake = async (type, id, input) => {
      await start(type, id, input);
      if (this.network.isUp('temporal')) this.temporal.signal(id);
    };
    return {
      registerSearchAttributes: async () => undefined,
      wakeExperiment: (experimentId) => wake('experiment', experimentId, { experimentId }),
      wakeLane: (node) => wake('lane', laneId(node), { node }),
      wakeTrial: (trial) => wake('trial', trial.trialId, { trial }),
      startTrial: (trial) => start('trial', trial.trialId, { trial }),
      startSalvage: (trialId, attempt) =>
        start('salvage', `${trialId}/superseded/${attempt.attemptId}`, attempt),
    };
  }

  async #countAbsence() {
    const at = new Date(this.startMs + this.clock.nowMs + this.offsetsMs.postgres);
    await this.ledger.$executeRaw`UPDATE clock SET at = ${at}`;
    await store.countAbsence(this.ledger);
  }

  #setDate() {
    vi.setSystemTime(this.startMs + this.clock.nowMs + this.offsetsMs.services);
  }

  /** An activity hands on only its error's message. A refusal of the API is an answer. */
  #note(error) {
    if (error.message !== new Outage().message && !error.getStatus) this.errors.push(error.stack);
  }
}
