import { expect, test } from 'vitest';
import { EXPERIMENT_STATES } from '#libs/core/protocol';
import * as store from '#libs/store/ledger';
import { newLedger, submit } from './support.js';

test("the filter by state agrees with each experiment's own, and a NUL in a spec breaks no search", async () => {
  const ledger = await newLedger();
  const id = await submit(ledger, ['t']);
  const search = async (filter) =>
    (await store.searchExperiments(ledger, filter, 9, null)).map((found) => found.id);
  for (const kind of ['PAUSED', 'RESUMED', 'PAUSED', 'COMPLETED', 'FAILED', 'CANCELLED']) {
    await ledger.experimentEvent.create({ data: { experimentId: id, kind } });
    const { state } = await store.getExperiment(ledger, id);
    for (const asked of EXPERIMENT_STATES)
      expect(await search({ state: asked })).toEqual(asked === state ? [id] : []);
  }
  const spec = JSON.stringify({ models: { odd: { id: '\0 \ud800 \\u0000' } }, agents: {} });
  await ledger.experiment.create({ data: { id: 'odd', name: 'odd', spec, specHash: '', planned: 0 } });
  expect(await search({ model: 'M', agent: 'NOOP' })).toEqual([id]);
});

test('trials are found by their ids and statuses', async () => {
  const ledger = await newLedger();
  const id = await submit(ledger, ['one', 'two']);
  const experiment = await store.getExperiment(ledger, id);
  const count = (filter) => store.countMatchingTrials(ledger, experiment, { revision: 1, ...filter });
  expect(await store.searchExperimentIds(ledger, 'X', 9)).toEqual([id]);
  expect(await store.searchTrialIds(ledger, id, ['two'], 9)).toEqual([`${id}/m/a/default/two/1`]);
  expect([await count({ status: 'PENDING' }), await count({ status: 'RUNNING' })]).toEqual([2, 0]);
  expect(await count({ status: 'PENDING', task: ['one'] })).toBe(1);
  expect([await count({}), await count({ status: 'ACCEPTED' })]).toEqual([2, 0]);
  expect(await count({ finding: 'EMPTY_EXIT' })).toBe(0);
});
