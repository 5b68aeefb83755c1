import { expect, test } from 'vitest';
import * as store from '#libs/store/ledger';
import { newLedger, report, runToEnd, submit } from './support.js';

test('once any audit finds that the agent saw hidden content, no revision or reuse shows it to a read-only token', async () => {
  const ledger = await newLedger();
  await report(ledger, 'n');
  const first = await submit(ledger, ['t']);
  await runToEnd(ledger, first, 'n');
  const second = await submit(ledger, ['t'], { reuse: true });
  await runToEnd(ledger, second, 'n');
  const attempts = await ledger.attempt.findMany();
  const copy = attempts.find(({ copyOf }) => copyOf !== null);
  const file = { revision: 0, name: 'wire.jsonl', sha256: 'a'.repeat(64), bytes: 1, sealed: false };
  await ledger.artifact.createMany({ data: attempts.map(({ id }) => ({ attemptId: id, ...file })) });
  const countShown = (readOnly) =>
    Promise.all(
      [first, second].map(async (id) => {
        const experiment = { ...(await store.getExperiment(ledger, id)), readOnly };
        const trial = await store.findTrial(ledger, experiment, `${id}/m/a/default/t/1`, 1);
        return trial.attempts[0].artifacts.length;
      }),
    );
  expect(await countShown(true)).toEqual([1, 1]);

  const finding = { code: 'ANSWER_KEY_SEEN', severity: 'TAINT', message: 'It saw.', evidence: 'wire.jsonl' };
  await ledger.analysis.create({
    data: { attemptId: copy.id, revision: 2, measurements: {}, traits: {}, findings: { create: finding } },
  });
  expect([await countShown(true), await countShown(false)]).toEqual([
    [0, 0],
    [1, 1],
  ]);
});
