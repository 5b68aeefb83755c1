import { expect, test } from 'vitest';
import * as store from '#libs/store/ledger';
import { beginAttempt, endAttempt, fillLane, newLedger, report, score, submit } from './support.js';

const at = (seconds) => new Date(Date.UTC(2030, 0, 1, 0, 0, seconds)).toISOString();

/** Each attempt is its start, its end, and its engine's time, in seconds. */
async function run(overlap, attempts) {
  const ledger = await newLedger();
  await report(ledger, 'n');
  const id = await submit(
    ledger,
    attempts.map((_, index) => `t${index}`),
  );
  for (const [from, until, worked] of attempts) {
    const attemptId = await beginAttempt(ledger, (await fillLane(ledger, 'n')).trials[0].trialId);
    const queuedMs = 1000 * (overlap - 1);
    const times = { wallMs: 1000 * (until - from) - queuedMs, queuedMs, engineMs: worked && 1000 * worked };
    await endAttempt(ledger, attemptId, 'EXITED', {
      startedAt: at(from),
      endedAt: at(until),
      overlap,
      ...times,
    });
    await score(ledger, attemptId, 'PASS');
  }
  return { ledger, use: await store.readEngineUse(ledger, id) };
}

test('attempts that take turns count their common time once, and a pause not at all', async () => {
  const { ledger, use } = await run(2, [
    [0, 11, 5],
    [2, 5, 1],
    [6, 15, 6],
    [40, 45, 3],
  ]);
  expect(use).toEqual([
    {
      node: 'n',
      model: 'm',
      attempts: 4,
      overlap: 2,
      engineMs: 15_000,
      spanMs: 20_000,
      queuedMs: 4000,
      share: 0.75,
    },
  ]);
  expect(await store.readRecentDurations(ledger)).toMatchObject([
    { trials: 4, meanMs: 6000, deviationMs: expect.closeTo(Math.sqrt(1e7)), engineShare: 15 / 24 },
  ]);
  expect((await store.readHistory(ledger)).trials.map(({ engineShare }) => engineShare).sort()).toEqual([
    0.5, 0.5, 0.75, 0.75,
  ]);
});

test('attempts in slots count their own time, and one that was not timed lowers no share', async () => {
  const { ledger, use } = await run(1, [
    [0, 10, 6],
    [0, 10, null],
    [0, 10, 8],
  ]);
  expect(use).toMatchObject([{ attempts: 2, spanMs: 20_000, share: 0.7 }]);
  expect(await store.readRecentDurations(ledger)).toMatchObject([{ trials: 3, engineShare: null }]);
});

test("models that share a load and take turns each get the engine's share, and count their time once", async () => {
  const ledger = await newLedger();
  await report(ledger, 'n');
  const warm = { engine: 'e', id: 'm', sampler: { temperature: 1 } };
  const id = await submit(ledger, ['t'], { models: { cold: { engine: 'e', id: 'm' }, warm } });
  const { trials } = await fillLane(ledger, 'n');
  for (const { trialId, model } of trials) {
    const times = { startedAt: at(0), endedAt: at(10), engineMs: model === 'cold' ? 6000 : 3000 };
    await endAttempt(ledger, await beginAttempt(ledger, trialId), 'EXITED', {
      ...times,
      wallMs: 7000,
      overlap: 2,
    });
  }
  expect(await store.readEngineUse(ledger, id)).toMatchObject([
    { model: 'cold', engineMs: 6000, spanMs: 6667, share: expect.closeTo(0.9) },
    { model: 'warm', engineMs: 3000, spanMs: 3333, share: expect.closeTo(0.9) },
  ]);
});
