// Stands in for Temporal, so that the real workflows run in simulated time. It keeps no histories, and replays none.

import { AsyncLocalStorage } from 'node:async_hooks';
import { ActivityFailure, CancelledFailure, WorkflowExecutionAlreadyStartedError } from '@temporalio/common';

/** The running workflow, and its scope of cancellation. */
const context = new AsyncLocalStorage();
const never = () => new Promise(() => undefined);

class ContinueAsNew extends Error {}

class CancellationScope {
  isCancelled = false;
  listeners = new Set();

  run(work) {
    return context.run({ ...context.getStore(), scope: this }, work);
  }

  cancel() {
    this.isCancelled = true;
    for (const listener of this.listeners) listener();
  }
}

/** What a workflow waits for. Once the workflow is gone, it never comes. */
async function command(work) {
  const { temporal, workflow, scope } = context.getStore();
  workflow.events++;
  const isWanted = () => !workflow.isGone && !scope.isCancelled;
  let listener;
  const outcome = new Promise((resolve, reject) => {
    scope.listeners.add((listener = () => reject(new CancelledFailure('Cancelled'))));
    if (scope.isCancelled) listener();
    else context.exit(() => work(temporal, isWanted, workflow)).then(resolve, reject);
  });
  await Promise.allSettled([outcome]);
  scope.listeners.delete(listener);
  return workflow.isGone ? never() : outcome;
}

function proxyActivities(options) {
  const callerOf =
    (name) =>
    (...args) =>
      command((temporal, isWanted) => temporal.runActivity(name, args, options, isWanted));
  return new Proxy({}, { get: (_, name) => callerOf(name) });
}

/** Replaces these exports of `@temporalio/workflow`. */
export const workflowApi = {
  CancellationScope,
  proxyActivities,
  proxyLocalActivities: proxyActivities,
  sleep: (ms) => command(({ clock }) => clock.sleep(ms)),
  condition: (holds, ms) => command(({ clock }, isWanted) => clock.until(() => !isWanted() || holds(), ms)),
  setHandler: (_, handler) => void (context.getStore().workflow.onSignal = handler),
  setCurrentDetails: () => undefined,
  workflowInfo: () => ({ historyLength: context.getStore().workflow.events }),
  continueAsNew: () => Promise.reject(new ContinueAsNew()),
  getExternalWorkflowHandle: (id) => ({ signal: () => command(async (temporal) => temporal.signal(id)) }),
  startChild: (type, { workflowId, args }) =>
    command(async (temporal) => {
      const child = temporal.start(type, workflowId, args[0]);
      if (!child) throw new WorkflowExecutionAlreadyStartedError('It is running', workflowId, type);
      return { result: () => child.result };
    }),
};

export class Temporal {
  #running = new Map();

  /** `perform(taskQueue, name, args)` makes one try of an activity. */
  constructor({ network, workflows, perform, onFailure }) {
    Object.assign(this, { network, clock: network.clock, workflows, perform, onFailure });
  }

  get ids() {
    return [...this.#running.keys()];
  }

  /** Null if one of this id is running. */
  start(type, id, input) {
    if (this.#running.has(id)) return null;
    const workflow = { events: 0, isGone: false };
    this.#running.set(id, workflow);
    workflow.result = new Promise((resolve, reject) => {
      workflow.end = reject;
      this.#run(workflow, type, input).then(resolve, (error) =>
        this.onFailure(`Workflow ${id} failed: ${error.stack}`),
      );
    });
    void Promise.allSettled([workflow.result]).then(() => this.#remove(id, workflow));
    return workflow;
  }

  signal(id) {
    if (this.network.strikes('lost signal', 0.05)) return;
    void this.clock.sleep(this.network.drawDelayMs()).then(() => this.#running.get(id)?.onSignal?.());
  }

  terminate(id) {
    const workflow = this.#running.get(id);
    this.#remove(id, workflow);
    workflow.end(new Error('Terminated'));
  }

  async runActivity(name, args, options, isWanted) {
    const { taskQueue, retry, scheduleToCloseTimeout = Infinity } = options;
    const deadlineMs = this.clock.nowMs + scheduleToCloseTimeout;
    for (let tries = 1; isWanted(); tries++) {
      try {
        return await this.perform(taskQueue, name, args);
      } catch (error) {
        if (error.nonRetryable || tries === retry.maximumAttempts || this.clock.nowMs > deadlineMs)
          throw new ActivityFailure(error.message, name, undefined, undefined, undefined, error);
        await this.clock.sleep(Math.min(100 * 2 ** tries, 10_000));
      }
    }
  }

  async #run(workflow, type, input) {
    for (;;) {
      workflow.events = 0;
      try {
        return await context.run({ temporal: this, workflow, scope: new CancellationScope() }, () =>
          this.workflows[type](input),
        );
      } catch (error) {
        if (!(error instanceof ContinueAsNew)) throw error;
      }
    }
  }

  #remove(id, workflow) {
    workflow.isGone = true;
    if (this.#running.get(id) === workflow) this.#running.delete(id);
  }
}
