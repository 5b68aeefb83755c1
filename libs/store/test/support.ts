import { randomUUID } from 'node:crypto';
import { inject, onTestFinished } from 'vitest';
import { measure } from '#libs/analysis/audit';
import { UNMEASURED } from '#libs/core/protocol';
import { experimentSchema, freezeSpec } from '#libs/core/spec';
import * as store from '#libs/store/ledger';
import { listModelWork } from '#libs/scheduling/steps';
import { query } from '../../../test/support/stores.js';
import { resolvedTask } from '../../core/test/tasks.js';

export { query };

const SERVING = { settings: 's', weights: ['w'] };

export async function newDatabase(options = '') {
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  await query(inject('postgres'), `CREATE DATABASE ${name} ${options}`);
  return inject('postgres').replace(/postgres$/, name);
}

let template;

export async function newLedger() {
  template ??= newDatabase().then(async (url) => (await store.migrate(url), url.split('/').at(-1)));
  const ledger = store.openLedger(await newDatabase(`TEMPLATE ${await template}`));
  onTestFinished(() => ledger.$disconnect());
  return ledger;
}

/** Makes the node report, as it does every two seconds. */
export async function report(ledger, name, more = {}) {
  if (!(await store.findNode(ledger, name)))
    await store.enrolNode(ledger, { name, roles: ['run', 'grade'] }, null);
  const node = await store.findNode(ledger, name);
  const {
    instance,
    platform,
    labels,
    roles,
    slots,
    memoryBytes,
    telemetry,
    warm,
    running,
    undelivered,
    meters,
    activity,
    paused,
    problem,
  } = node;
  return store.recordPresence(ledger, node, {
    instance,
    platform,
    labels,
    roles,
    slots,
    memoryBytes,
    telemetry,
    warm,
    running,
    undelivered,
    meters,
    activity,
    paused,
    problem,
    clockMs: Date.now(),
    hardware: node.hardware === 'unknown' ? 'gpu' : node.hardware,
    engines: node.engines.length > 0 ? node.engines : ['e'],
    sandboxes: [],
    spooled: [],
    ...more,
  });
}

/** Submits one arm on these tasks, and releases its trials. */
export async function submit(ledger, tasks, { weights, serving, ...keys } = {}) {
  const resolved = tasks.map((task) => (typeof task === 'string' ? resolvedTask(task) : task));
  for (const { inputHash, ...summary } of resolved) {
    await store.recordTask(ledger, { summary, prompt: 'Do it.' }, []);
    await store.recordTaskInput(ledger, summary.hash, inputHash ?? summary.hash);
  }
  const given = experimentSchema.parse({
    name: 'x',
    tasks: ['t'],
    models: { m: { engine: 'e', id: 'm' } },
    agents: { a: { kind: 'noop' } },
    preflight: { agents: 'skip', tasks: 'skip' },
    ...keys,
  });
  // On a busy machine, a test may outlast the time for which a node counts as online.
  await ledger.node.updateMany({ where: { silentMs: 0 }, data: { lastSeenAt: new Date() } });
  const { id } = await store.createExperiment(ledger, freezeSpec(given, resolved, 'x.yaml', weights), null);
  for (let jobs; (jobs = (await store.nextExperimentStep(ledger, id)).preflight).length > 0;) {
    if (jobs.some(({ kind }) => kind !== 'serving')) break;
    for (const job of jobs)
      await store.recordServingCheck(ledger, job, {
        ...SERVING,
        engineKind: 'scripted',
        changedAtMs: null,
        ...serving,
      });
  }
  return id;
}

/** Plays the lane until it waits, and gives its last step. */
export async function fillLane(ledger, node) {
  await ledger.node.updateMany({ where: { name: node, silentMs: 0 }, data: { lastSeenAt: new Date() } });
  for (;;) {
    const step = await store.nextLaneStep(ledger, node);
    if (step.next.kind === 'wait') return step;
    if (step.next.kind !== 'warm') continue;
    const { model } = step.next;
    const works = listModelWork(await store.getExperiment(ledger, model.experimentId));
    const { serving } = works.find((work) => work.model === model.model);
    await report(ledger, node, {
      warm: { key: serving.warmKey, ids: ['m'], loadId: randomUUID(), loadMs: 500 },
    });
    await store.recordEngineProbe(ledger, model, node, { context: 65_536, askedAs: 'm', answeredAs: 'm' });
  }
}

export async function beginAttempt(ledger, trialId) {
  const { attemptId, node } = await store.nextTrialStep(ledger, trialId);
  await store.admitAttempt(ledger, attemptId, node);
  return attemptId;
}

export async function endAttempt(ledger, attemptId, ending = 'EXITED', more = {}) {
  const at = new Date().toISOString();
  const end = {
    ...UNMEASURED,
    ending,
    cause: null,
    wallMs: 2000,
    promptTokens: 7,
    startedAt: at,
    endedAt: at,
  };
  await store.recordAttemptEnd(ledger, attemptId, {
    ...end,
    byShutdown: false,
    sharedEngine: false,
    engineKind: 'scripted',
    serving: SERVING,
    ...more,
  });
  await store.recordDelivery(ledger, attemptId, [], null);
}

export function score(ledger, attemptId, grade, findings = [], more = {}) {
  const grading = {
    grade,
    cause: null,
    checks: [],
    rewards: null,
    rounds: [],
    ignoredFiles: [],
    protectedEdits: [],
    ...more,
  };
  const traits = {
    fingerprint: {},
    tools: null,
    remote: false,
    firstRequestBytes: null,
    firstRequestTokens: null,
  };
  const measurements = { ...measure({ exchanges: [], turns: [], uses: [] }), counters: [] };
  return store.recordScore(ledger, attemptId, { grading, artifacts: [] }, { findings, measurements, traits });
}

/** Runs every trial that the node is given, with the grade that `gradeOf` gives its task, and ends the experiment. */
export async function runToEnd(ledger, id, node, gradeOf = () => 'PASS') {
  for (let trial; (trial = (await fillLane(ledger, node)).trials[0]);) {
    const attemptId = await beginAttempt(ledger, trial.trialId);
    await endAttempt(ledger, attemptId);
    await score(ledger, attemptId, gradeOf(trial.task, trial));
    await report(ledger, node);
  }
  return store.nextExperimentStep(ledger, id);
}
