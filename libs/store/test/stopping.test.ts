import { expect, test } from 'vitest';
import { decideAll, findStopping } from '#libs/analysis/stats';
import * as store from '#libs/store/ledger';
import { beginAttempt, endAttempt, fillLane, newLedger, report, runToEnd, score, submit } from './support.js';

const TASKS = Array.from({ length: 30 }, (_, index) => `t${index}`);
const STUDY = {
  models: { a: { engine: 'e', id: 'a' }, b: { engine: 'e', id: 'b' } },
  decisions: [{ name: 'gain', baseline: { model: 'a' }, candidate: { model: 'b' }, minLowerBound: 0 }],
  stopEarly: ['decisions'],
};
const gradeOf = (_, { model }) => (model === 'b' ? 'PASS' : 'FAIL');

async function newFarm(...nodes) {
  const ledger = await newLedger();
  for (const node of nodes) await report(ledger, node);
  return ledger;
}

async function runOne(ledger, id, trial) {
  const attemptId = await beginAttempt(ledger, trial.trialId);
  await endAttempt(ledger, attemptId);
  await score(ledger, attemptId, gradeOf(trial.task, trial));
  await report(ledger, trial.node);
  if ((await store.nextTrialStep(ledger, trial.trialId)).wakeExperiment)
    await store.nextExperimentStep(ledger, id);
}

/** Gives the models in the order of their trials. */
async function runAll(ledger, id, node) {
  let order = '';
  for (let trial; (trial = (await fillLane(ledger, node)).trials[0]); order += trial.model)
    await runOne(ledger, id, trial);
  return order;
}

async function judge(ledger, id, revision) {
  const experiment = await store.getExperiment(ledger, id);
  const { cancelledArms } = experiment;
  const results = {
    spec: store.specAt(experiment, revision),
    rows: await store.readTrialRows(ledger, id, revision),
    caveats: [],
    cancelled: false,
    cancelledArms,
  };
  return { ...results, ...decideAll({ ...results, stopping: findStopping(results) })[0] };
}

test('the arms advance in a wave, stop at the answer, and the plan can be finished later', async () => {
  const ledger = await newFarm('n');
  const id = await submit(ledger, TASKS, STUDY);
  expect(await runAll(ledger, id, 'n')).toBe('a'.repeat(10) + 'b'.repeat(10));
  expect((await store.getExperiment(ledger, id)).state).toBe('COMPLETED');
  const early = await judge(ledger, id, 1);
  expect(early).toMatchObject({ outcome: 'MET', stop: { slots: 10, planned: 30 } });
  expect(early.rows.filter(({ stopped, status }) => stopped && status === 'SKIPPED')).toHaveLength(40);

  const finish = () => store.amendExperiment(ledger, id, { kind: 'FINISH', reason: 'To publish it.' });
  const { rerunId } = (await finish()).details;
  await expect(finish()).rejects.toThrow('is being finished already');
  await store.nextExperimentStep(ledger, rerunId);
  await runToEnd(ledger, rerunId, 'n', () => 'FAIL');
  await store.nextRevisionStep(ledger, id);
  const full = await judge(ledger, id, 2);
  expect(full).toMatchObject({ stop: null, comparison: { validPairs: 30, difference: 1 / 3 } });
  expect(full.rows.filter(({ stopped, rerun }) => stopped || rerun)).toEqual([]);
  await expect(finish()).rejects.toThrow('has no trial that was stopped early');
});

test('no node idles while another holds up the wave, and that changes no verdict', async () => {
  const ledger = await newFarm('slow', 'fast');
  const id = await submit(ledger, TASKS, { ...STUDY, placement: 'any' });
  const [first, second] = (await fillLane(ledger, 'slow')).trials;
  await beginAttempt(ledger, first.trialId);
  expect((await runAll(ledger, id, 'fast')).length).toBe(58);
  for (const trial of [second, first]) await runOne(ledger, id, trial);
  expect(await judge(ledger, id, 1)).toMatchObject({
    outcome: 'MET',
    stop: { slots: 10, fullOutcome: 'MET' },
  });
});

test('an attempt that has begun is kept past the stop, and one that is only prepared does not start', async () => {
  const ledger = await newFarm('n');
  const id = await submit(ledger, TASKS, STUDY);
  for (let count = 0; count < 19; count++) await runOne(ledger, id, (await fillLane(ledger, 'n')).trials[0]);
  const [last, running] = (await fillLane(ledger, 'n')).trials;
  const lastAttempt = await beginAttempt(ledger, last.trialId);
  await endAttempt(ledger, lastAttempt);
  await beginAttempt(ledger, running.trialId);
  const prepared = (await fillLane(ledger, 'n')).trials[1];
  const { attemptId } = await store.nextTrialStep(ledger, prepared.trialId);
  await score(ledger, lastAttempt, 'PASS');
  expect((await store.nextExperimentStep(ledger, id)).finished).toBe(false);
  expect(await store.admitAttempt(ledger, attemptId, 'n')).toBe(false);
  await store.withdrawAttempt(ledger, attemptId, null);
  expect(await store.nextTrialStep(ledger, prepared.trialId)).toMatchObject({ outcome: 'SKIPPED' });
  await runOne(ledger, id, running);
  const { rows, comparison } = await judge(ledger, id, 1);
  expect([rows.filter(({ status }) => status === 'ACCEPTED').length, comparison.validPairs]).toEqual([
    11, 10,
  ]);
});

test('cancelling one arm stops its attempt and skips its trials, and the other arm goes on', async () => {
  const ledger = await newFarm('n');
  const id = await submit(ledger, ['t1', 't2', 't3'], { ...STUDY, stopEarly: [] });
  const [running, prepared] = (await fillLane(ledger, 'n')).trials;
  const attemptId = await beginAttempt(ledger, running.trialId);
  const cancel = (model) => store.cancelArms(ledger, id, { model, labels: {} });
  await expect(cancel('aa')).rejects.toThrow('the nearest is "a"');
  expect(await cancel('a')).toEqual([{ model: 'a', agent: 'a', variant: 'default' }]);
  expect(await store.nextExperimentStep(ledger, id)).toMatchObject({
    stop: [{ attemptId, node: 'n' }],
    lanes: ['n'],
  });
  await endAttempt(ledger, attemptId, 'CANCELLED');
  for (const { trialId } of [running, prepared])
    expect((await store.nextTrialStep(ledger, trialId)).kind).toBe('done');
  await store.nextExperimentStep(ledger, id);
  expect(await runAll(ledger, id, 'n')).toBe('bbb');
  const { rows, outcome } = await judge(ledger, id, 1);
  expect([outcome, ...new Set(rows.map(({ model, status }) => `${model} ${status}`))]).toEqual([
    'INSUFFICIENT_DATA',
    'a SKIPPED',
    'b ACCEPTED',
  ]);
  expect((await store.getExperiment(ledger, id)).state).toBe('COMPLETED');
  await expect(cancel('b')).rejects.toThrow('no trials left');
});

const cancelModel = (ledger, id, model) => store.cancelArms(ledger, id, { model, labels: {} });

test('an arm that is cancelled in preflight is checked no further', async () => {
  const ledger = await newFarm('n');
  const keys = {
    agents: { a: { kind: 'noop' }, stuck: { kind: 'pi', version: '1.0.0' } },
    preflight: { tasks: 'skip' },
  };
  const id = await submit(ledger, ['t'], keys);
  await store.cancelArms(ledger, id, { agent: 'stuck', labels: {} });
  expect(await store.nextExperimentStep(ledger, id)).toMatchObject({ preflight: [], lanes: ['n'] });
});

test("a cancelled arm's trials do not count as stopped, so finishing the plan leaves them out", async () => {
  const ledger = await newFarm('n');
  const tiers = [{ name: 'good', atLeast: 0.9 }];
  const id = await submit(ledger, TASKS, { ...STUDY, tiers, stopEarly: ['tiers'] });
  for (let count = 0; count < 12; count++) await runOne(ledger, id, (await fillLane(ledger, 'n')).trials[0]);
  await cancelModel(ledger, id, 'a');
  await store.nextExperimentStep(ledger, id);
  const { rows } = await judge(ledger, id, 1);
  const skipped = rows.filter(({ status }) => status === 'SKIPPED');
  expect(new Set(skipped.map(({ stopped }) => stopped))).toEqual(new Set([false]));
});

test('under `like`, a cancelled model no longer keeps the others off hardware that lacks its engine', async () => {
  const ledger = await newFarm();
  await report(ledger, 'laptop', { hardware: 'laptop' });
  await report(ledger, 'server', { hardware: 'server', engines: ['e', 'big'] });
  const id = await submit(ledger, TASKS, { models: { ...STUDY.models, c: { engine: 'big', id: 'c' } } });
  expect((await fillLane(ledger, 'laptop')).trials).toEqual([]);
  await cancelModel(ledger, id, 'c');
  await store.nextExperimentStep(ledger, id);
  // It takes no second task before it has timed the first.
  expect((await fillLane(ledger, 'laptop')).trials).toHaveLength(1);
});

test('trials that an earlier experiment is still running are not stopped, so their timing changes no answer', async () => {
  const ledger = await newFarm('n');
  const first = await submit(ledger, TASKS, { stopEarly: ['decisions'] });
  const keys = { reuse: true, tiers: [{ name: 'good', atLeast: 0.9 }], stopEarly: ['tiers'] };
  const second = await submit(ledger, TASKS, keys);
  for (let trial; (trial = (await fillLane(ledger, 'n')).trials[0]);) {
    await runOne(ledger, first, trial);
    await store.nextExperimentStep(ledger, second);
  }
  const rows = await store.readTrialRows(ledger, second, 1);
  expect(rows.filter(({ reusedFrom }) => reusedFrom)).toHaveLength(30);
});
