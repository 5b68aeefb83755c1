import { expect, test } from 'vitest';
import * as store from '#libs/store/ledger';
import { resolvedTask } from '../../core/test/tasks.js';
import { beginAttempt, endAttempt, fillLane, newLedger, report, runToEnd, score, submit } from './support.js';

const statusesOf = async (ledger, id, revision = 1) =>
  (await store.readTrialRows(ledger, id, revision)).map(({ task, status }) => `${task} ${status}`);

async function farmWith(...nodes) {
  const ledger = await newLedger();
  for (const node of nodes) await report(ledger, node);
  return ledger;
}

test('a lane holds one trial more than its slots, and says why it waits', async () => {
  const ledger = await farmWith('n');
  expect((await fillLane(ledger, 'n')).next.reason).toBe('No trial is in the queue.');
  await submit(ledger, ['t1', 't2', 't3']);
  expect(await fillLane(ledger, 'n')).toMatchObject({
    trials: [{ task: 't1' }, { task: 't2' }],
    next: { reason: 'Every slot is busy, and the next trial is ready.' },
  });
  await store.drainNode(ledger, 'n', true);
  expect((await fillLane(ledger, 'n')).next.reason).toBe('The node is drained.');
});

test('each step is safe to repeat, and the first report stands', async () => {
  const ledger = await farmWith('n');
  const id = await submit(ledger, ['t']);
  const [{ trialId }] = (await fillLane(ledger, 'n')).trials;
  const attemptId = await beginAttempt(ledger, trialId);
  expect(await beginAttempt(ledger, trialId)).toBe(attemptId);
  await endAttempt(ledger, attemptId);
  await endAttempt(ledger, attemptId, 'ENGINE_FAULT');
  await Promise.all([score(ledger, attemptId, 'PASS'), score(ledger, attemptId, 'PASS')]);
  await score(ledger, attemptId, 'FAIL');
  await Promise.all([store.nextExperimentStep(ledger, id), store.nextExperimentStep(ledger, id)]);
  expect(await statusesOf(ledger, id)).toEqual(['t ACCEPTED']);
  expect(await ledger.experimentEvent.count({ where: { kind: 'COMPLETED' } })).toBe(1);
});

test('an end from the history of version 0.1.0 is recorded, and the spool keeps its attempt until the score', async () => {
  const ledger = await farmWith('n');
  await submit(ledger, ['t']);
  const [{ trialId }] = (await fillLane(ledger, 'n')).trials;
  const attemptId = await beginAttempt(ledger, trialId);
  await endAttempt(ledger, attemptId, 'EXITED', { engineMs: undefined, queuedMs: undefined });
  const reportSpool = () => report(ledger, 'n', { spooled: [{ attemptId, begun: true }] });
  expect(await reportSpool()).toMatchObject({ delivered: [], keptCount: 1 });
  await score(ledger, attemptId, 'PASS');
  expect(await reportSpool()).toMatchObject({ delivered: [attemptId], keptCount: 0 });
});

test('a task goes only to a node that has what it needs', async () => {
  const ledger = await farmWith('n');
  const id = await submit(ledger, [resolvedTask('image', { hasImage: true }), 'plain']);
  expect(await runToEnd(ledger, id, 'n')).toMatchObject({ finished: false });
  expect(await statusesOf(ledger, id)).toEqual(['image PENDING', 'plain ACCEPTED']);
  await report(ledger, 'n', { sandboxes: ['image'] });
  expect((await fillLane(ledger, 'n')).trials).toMatchObject([{ task: 'image' }]);
});

test('under placement each, a trial whose node lacks what it needs is errored', async () => {
  const ledger = await farmWith('n');
  const id = await submit(ledger, [resolvedTask('image', { hasImage: true }), 'plain'], {
    placement: 'each',
  });
  expect(await statusesOf(ledger, id)).toEqual(['image ERRORED', 'plain PENDING']);
});

test.each([
  ['is superseded once a replacement has begun', true],
  ['stands if no replacement has begun', false],
])('the attempt of a node that was silent past patience %s', async (_, isReplaced) => {
  const ledger = await farmWith('away');
  const id = await submit(ledger, ['t'], { patience: '1m' });
  const [{ trialId }] = (await fillLane(ledger, 'away')).trials;
  const first = await beginAttempt(ledger, trialId);
  await ledger.node.update({
    where: { name: 'away' },
    data: { silentMs: 60_000, awayMs: 60_000, lastSeenAt: new Date(0) },
  });
  expect((await store.nextExperimentStep(ledger, id)).moved).toEqual([trialId]);
  if (isReplaced) {
    await report(ledger, 'other');
    await fillLane(ledger, 'other');
    await beginAttempt(ledger, trialId);
  }
  const { superseded, returned } = await report(ledger, 'away', {
    spooled: [{ attemptId: first, begun: true }],
  });
  expect([superseded.length, returned.length]).toEqual(isReplaced ? [1, 0] : [0, 1]);
});

test("the clocks of patience stand still through the farm's own outage", async () => {
  const ledger = await farmWith('n');
  const countAfter = async (ms) => {
    await ledger.node.updateMany({ data: { countedAt: new Date(Date.now() - ms) } });
    await store.countAbsence(ledger);
    return (await store.findNode(ledger, 'n')).silentMs;
  };
  expect(await countAfter(3_600_000)).toBe(0);
  expect(await countAfter(1000)).toBeGreaterThanOrEqual(999);
});

test('a grade is stored for its own attempt, whatever other one the grader names in it', async () => {
  const ledger = await farmWith('n');
  await submit(ledger, ['t1', 't2']);
  const ids = [];
  for (const { trialId } of (await fillLane(ledger, 'n')).trials)
    ids.push(await beginAttempt(ledger, trialId));
  await endAttempt(ledger, ids[0]);
  await score(ledger, ids[0], 'PASS', [], { attemptId: ids[1], revision: 2 });
  expect(await ledger.grading.findMany()).toMatchObject([{ attemptId: ids[0], revision: 1 }]);
});

test('the statements in plain SQL give the rows that their types promise', async () => {
  const ledger = await farmWith('n');
  const id = await submit(ledger, ['t1', 't2']);
  const [{ trialId }] = (await fillLane(ledger, 'n')).trials;
  await endAttempt(ledger, await beginAttempt(ledger, trialId), 'ENGINE_FAULT');
  const attemptId = await beginAttempt(ledger, trialId);
  await endAttempt(ledger, attemptId);
  await score(ledger, attemptId, 'PASS', [
    { code: 'WRONG_MODEL', severity: 'INVALID', message: '', evidence: '' },
  ]);

  expect(await store.readTotals(ledger)).toEqual({
    trials: [{ status: 'INVALID', count: 1 }],
    attempts: expect.arrayContaining(
      ['ENGINE_FAULT', 'EXITED'].map((ending) => ({ node: 'n', ending, count: 1 })),
    ),
    retries: [{ cause: 'ENGINE_FAULT', count: 1 }],
    findings: [{ code: 'WRONG_MODEL', count: 1 }],
    loads: [{ node: 'n', count: 1, ms: 500 }],
    energy: [],
  });
  expect(await store.countQueue(ledger)).toEqual([{ stage: 'released', count: 1 }]);
  expect(await store.countInvalidInARow(ledger)).toEqual([{ node: 'n', count: 1 }]);
  expect(await store.loadsOf(ledger, 'n')).toMatchObject([{ loadMs: 500, createdAt: expect.any(Date) }]);
  expect(await store.readHistory(ledger)).toMatchObject({
    trials: [{ node: 'n', task: 't1', modelId: 'm', count: 1, meanMs: 2000 }],
    loads: [{ node: 'n', meanMs: 500 }],
  });
  expect(await store.readFarmSnapshot(ledger, await store.listOpenExperiments(ledger), [])).toMatchObject({
    claims: [{ node: 'n', experimentId: id, model: 'm', trials: 1, elapsedMs: 0 }],
    trialDurations: [{ node: 'n', trials: 1, meanMs: 2000 }],
  });
  expect(await store.readTrialRows(ledger, id, 1)).toMatchObject([
    {
      status: 'INVALID',
      wallMs: 2000,
      promptTokens: 7,
      completionTokens: null,
      scripted: true,
      retried: true,
      findings: [{ code: 'WRONG_MODEL' }],
    },
    { status: 'PENDING', wallMs: null, checks: null, findings: [] },
  ]);
});

test('stored JSON of the wrong shape is refused, and not passed on as a result', async () => {
  const ledger = await farmWith();
  await ledger.taskVersion.create({
    data: { hash: 'h', summary: { ...resolvedTask('t'), mutants: 'two' }, prompt: '' },
  });
  await expect(store.findTask(ledger, 'h')).rejects.toThrow(/mutants/);
});

test('a silent node is offline, and gets no trials, also after the clock was set back', async () => {
  const ledger = await farmWith('n');
  await submit(ledger, ['t']);
  await ledger.node.updateMany({ data: { silentMs: 60_000, lastSeenAt: new Date(Date.now() + 3_600_000) } });
  expect(await store.nextLaneStep(ledger, 'n')).toEqual({
    next: { kind: 'wait', reason: 'The node is offline.' },
    trials: [],
  });
});
