// Every lane needs the queue's lock, so nothing that grows with an experiment may hold it throughout.

import { expect, test } from 'vitest';
import { predictionSetOf } from '#libs/reports/interop';
import * as store from '#libs/store/ledger';
import { resolvedTask } from '../../core/test/tasks.js';
import { beginAttempt, endAttempt, fillLane, newLedger, report, runToEnd, submit } from './support.js';

const REVIEWER = { name: 'r', agent: { kind: 'noop' }, model: { engine: 'e', id: 'r' } };
const PANEL = { reviewers: [REVIEWER], second: REVIEWER, limits: {}, probeTimeout: 1, nodes: {} };

async function newFarm() {
  const ledger = await newLedger();
  await report(ledger, 'n');
  return ledger;
}

test('a revision is made while a lane holds the queue', async () => {
  const ledger = await newFarm();
  const id = await submit(ledger, ['kept', 'voided']);
  await runToEnd(ledger, id, 'n');
  const trialId = `${id}/m/a/default/voided/1`;
  const amendment = await store.withQueue(ledger, async () => {
    const made = await store.amendExperiment(ledger, id, {
      kind: 'VOID',
      trialIds: [trialId],
      reason: 'Why.',
    });
    expect(await store.nextRevisionStep(ledger, id)).toEqual({ kind: 'again' });
    return made;
  });
  const statusesIn = async (revision) =>
    (await store.readTrialRows(ledger, id, revision)).map(({ task, status }) => `${task} ${status}`);
  expect([await statusesIn(1), await statusesIn(2)]).toEqual([
    ['kept ACCEPTED', 'voided ACCEPTED'],
    ['kept ACCEPTED', 'voided INVALID'],
  ]);
  expect(await store.listMoves(ledger, amendment)).toEqual([
    { trialId, statusBefore: 'ACCEPTED', status: 'INVALID', gradeBefore: 'PASS', grade: 'PASS' },
  ]);
});

test("a review's packets are planned while a lane holds the queue", async () => {
  const ledger = await newFarm();
  const id = await submit(ledger, ['t1', 't2']);
  await runToEnd(ledger, id, 'n');
  await store.requestReview(ledger, id, { panel: PANEL, calibrates: false, again: false });
  const steps = await store.withQueue(ledger, () =>
    Promise.all([store.nextReviewStep(ledger, id), store.nextReviewStep(ledger, id)]),
  );
  expect(steps).toMatchObject(Array(2).fill({ kind: 'pack', jobs: { length: 2 } }));
});

test("an evaluator's report is checked while a lane holds the queue", async () => {
  const ledger = await newFarm();
  const id = await submit(ledger, [resolvedTask('t', { kind: 'swe-bench' })]);
  const [trial] = (await fillLane(ledger, 'n')).trials;
  await endAttempt(ledger, await beginAttempt(ledger, trial.trialId));
  await store.nextTrialStep(ledger, trial.trialId);
  const predictions = predictionSetOf({ ...trial, variant: 'default', repetition: 1, node: null });
  const record = async (...instances) =>
    store.recordEvaluations(
      ledger,
      await store.getExperiment(ledger, id),
      instances.map((instance) => ({ predictions, instance, outcome: 'RESOLVED', reason: null })),
    );
  await expect(store.withQueue(ledger, () => record('t', 'unknown'))).rejects.toThrow(/no such prediction/);
  expect(await record('t')).toMatchObject({ known: 0, graded: [{ trialId: trial.trialId }] });
});

test('a large experiment is cancelled in several transactions', async () => {
  const ledger = await newFarm();
  const tasks = Array.from({ length: 50 }, (_, index) => `t${index}`);
  const id = await submit(ledger, tasks, { repetitions: 50 });
  await store.steerExperiment(ledger, id, 'CANCELLED');
  expect(await store.nextExperimentStep(ledger, id)).toMatchObject({ finished: true });
  expect(
    await ledger.$queryRaw`
      SELECT count(*)::int AS scores FROM "Score" WHERE status = 'SKIPPED' GROUP BY xmin::text ORDER BY 1`,
  ).toEqual([{ scores: 500 }, { scores: 1000 }, { scores: 1000 }]);
});
