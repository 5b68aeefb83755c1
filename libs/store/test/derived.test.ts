// What is derived from the ledger must equal what its tables say, after every step of a random history.

import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { buildFinding } from '#libs/analysis/audit';
import { countByStatus, seededDraw } from '#libs/analysis/stats';
import { buildImportedSpec, readResults } from '#libs/reports/import';
import * as store from '#libs/store/ledger';
import { KEPT_QUESTIONS } from '../../../services/api/src/results/kept-questions.js';
import { explainFailures } from '../../../services/api/src/worker/failures.js';
import { select } from '../../../services/api/src/worker/selection.js';
import { Statistics } from '../../../services/api/src/worker/statistics.js';
import { resolvedTask } from '../../core/test/tasks.js';
import { beginAttempt, endAttempt, fillLane, newLedger, report, score, submit } from './support.js';

const SEEDS = Number(process.env.DERIVED_SEEDS ?? 2);
const TASKS = ['open', resolvedTask('alias', { sealedIn: 'winter' })];
const KEYS = {
  models: { a: { engine: 'e', id: 'a' }, b: { engine: 'e', id: 'b' } },
  decisions: [
    { name: 'rule', baseline: { model: 'a' }, candidate: { model: 'b' }, minUplift: 0, minTasks: 1 },
  ],
};
const FILE = `model,task,accepted,seconds,findings,warnings,retried,gpuShare
a/b,t,1,2.5,COMPACTED,SCORER_GUIDED,1,0.5\na/b,u,0,,,,0,\nc,t,,1,,,0,`;
const REVIEWER = { name: 'r', agent: { kind: 'noop' }, model: { engine: 'e', id: 'r' } };
const RUN = {
  panel: { reviewers: [REVIEWER], second: REVIEWER, limits: {}, probeTimeout: 1, nodes: {} },
  registered: false,
  calibrates: false,
  again: false,
};
const PACKET = { checks: [], claims: [], partlyBlind: false, knownAs: null, problem: null, artifacts: [] };
const OPINION = {
  ...Object.fromEntries(
    ['dimensions', 'defects', 'claims', 'missingProbes', 'disputes'].map((key) => [key, []]),
  ),
  overall: 2,
  error: null,
  cappedFrom: null,
  matchesMutant: null,
};
const SELECTIONS = Object.fromEntries(KEPT_QUESTIONS.map(({ name, selection }) => [name, selection]));

async function askAll(ledger, statistics, view) {
  const { cells } = await statistics.matrix(view, { rows: ['model'], columns: [] });
  const { rows, packets } = await statistics.results(view);
  return [
    select(cells, SELECTIONS.matrix.cells),
    select(await statistics.decisions(view), SELECTIONS.decisions),
    await explainFailures(ledger, view, rows, { revision: view.revision }, SELECTIONS.failures),
    packets,
  ];
}

/** Gives what checks the ledger. Its rows are read from the tables, from the last check's rows, and from packed ones. */
function newChecker(ledger, draw) {
  const known = new Map();
  const answers = new Map();
  const statistics = new Statistics(ledger);
  const checkRows = async (experiment, revision) => {
    const { id } = experiment;
    const rows = await store.readTrialRows(ledger, id, revision);
    const current = await store.readCurrentRows(ledger, id, revision, known.get(`${id} ${revision}`));
    known.set(`${id} ${revision}`, current);
    expect(current.rows).toEqual(rows);
    expect((await store.readCurrentRows(ledger, id, revision)).rows).toEqual(rows);
    expect(await store.countTrials(ledger, experiment, revision)).toEqual(
      countByStatus(rows.map(({ status }) => ({ status, trials: 1 }))),
    );
  };
  return async () => {
    for (const experiment of await store.listExperiments(ledger, 99, null)) {
      const { id, revision, rerunOf } = experiment;
      if (rerunOf) continue;
      for (const each of new Set([1, revision])) await checkRows(experiment, each);
      if (!(await ledger.packedRows.count({ where: { experimentId: id } })) || draw(4) === 0)
        await store.storePackedRows(ledger, id, [1, revision]);
      const stamp = await store.readStamp(ledger, experiment);
      for (const readOnly of stamp ? [false, true] : []) {
        const key = `${id} ${readOnly} ${stamp}`;
        const answer = await askAll(ledger, statistics, { ...experiment, readOnly });
        expect(answer).toEqual(answers.get(key) ?? answer);
        answers.set(key, answer);
      }
    }
  };
}

function listSteps(ledger, draw, check) {
  const pick = (items) => items[draw(items.length)];
  const ids = [];
  const pickTrial = async (id) => pick(await store.readTrialRows(ledger, id, 1)).id;
  const run = async (id) => {
    await store.nextExperimentStep(ledger, id);
    for (let trial; (trial = (await fillLane(ledger, 'n')).trials[0]);) {
      const attemptId = await beginAttempt(ledger, trial.trialId);
      await endAttempt(ledger, attemptId, 'EXITED', { wallMs: draw(9000), energyJoules: draw(99) / 7 });
      const code = pick([null, null, 'COMPACTED', 'FALSE_COMPLETION']);
      const findings = code ? [buildFinding(code, { message: 'Seen.', evidence: 'wire' }, {})] : [];
      await score(ledger, attemptId, pick(['PASS', 'PASS', 'FAIL', 'ERROR']), findings);
      await report(ledger, 'n');
      if (draw(3) === 0) await check();
    }
    await store.nextExperimentStep(ledger, id);
  };
  const rejudge = async (revision, { attemptId }) => {
    const where = { attemptId };
    const analysis = { ...(await ledger.analysis.findFirst({ where })), findings: [] };
    const grading = { ...(await store.readLatestGrading(ledger, attemptId)), grade: pick(['PASS', 'FAIL']) };
    await store.recordRejudgement(ledger, { attemptId, revision }, { grading, artifacts: [] }, analysis);
  };
  const revise = async (id) => {
    for (let step; ['again', 'judge'].includes((step = await store.nextRevisionStep(ledger, id)).kind);)
      for (const job of step.jobs ?? []) await rejudge(step.revision, job);
  };
  const amend = (kind, more) => async () => {
    const id = pick(ids);
    const request = { kind, reason: 'Why.', ...(await more(id)) };
    const { details } = await store.amendExperiment(ledger, id, request);
    await check();
    if (details.rerunId) await run(details.rerunId);
    await revise(id);
    await store.passOnWithdrawals(ledger);
    for (const other of ids) await revise(other);
  };
  const experimentWith = (more) => async () => {
    ids.push(await submit(ledger, TASKS, { ...KEYS, ...more }));
    await check();
    await run(ids.at(-1));
  };
  const hearOfLateAttempt = async () => {
    const trialId = await pickTrial(ids[0]);
    const number = 9 + (await ledger.attempt.count());
    const { id } = await ledger.attempt.create({
      data: { id: randomUUID(), trialId, number, node: 'n', hardware: 'gpu' },
    });
    await endAttempt(ledger, id);
  };
  const review = async () => {
    const experimentId = pick(ids);
    const reviewId = randomUUID();
    const { attemptId, task } = pick(await store.readTrialRows(ledger, experimentId, 1));
    const { id: packetId } = await ledger.packet.create({
      data: {
        id: randomUUID(),
        task,
        attempt: { connect: { id: attemptId } },
        review: { create: { ...RUN, id: reviewId, experimentId } },
      },
    });
    await ledger.review.create({
      data: { packetId, reviewer: 'r', definition: 'r', second: false, overall: 2, opinion: OPINION },
    });
    await check();
    await ledger.reviewEvent.create({ data: { reviewId, kind: 'ENDED' } });
    await check();
    // A node may deliver a packet after its review was cancelled.
    await store.recordPacket(ledger, packetId, PACKET);
  };
  const importFile = () => {
    const rows = readResults(FILE, 'a.csv');
    return store.importExperiment(ledger, buildImportedSpec(rows, 'a.csv'), rows, 'a.csv');
  };
  const oneTrial = async (id) => ({ trialIds: [await pickTrial(id)] });
  const later = [
    experimentWith({}),
    experimentWith({ name: 'more', reuse: true }),
    amend('VOID', oneTrial),
    amend('REGRADE', () => ({ tasks: [] })),
    amend('RERUN', async (id) => ({ ...(await oneTrial(id)), changes: {} })),
    hearOfLateAttempt,
    review,
    importFile,
    () => store.demoteSet(ledger, 'winter', 'Leaked.'),
  ];
  const shuffled = later.map((step) => ({ step, rank: draw(1000) })).sort((a, b) => a.rank - b.rank);
  return [experimentWith({}), ...shuffled.map(({ step }) => step), hearOfLateAttempt];
}

test.each(Array.from({ length: SEEDS }, (_, seed) => seed + 1))(
  'counts and packed rows equal the tables, and no answer changes under one stamp (seed %i)',
  async (seed) => {
    const ledger = await newLedger();
    await report(ledger, 'n');
    await ledger.sealedSet.create({ data: { name: 'winter', hash: 'h' } });
    const draw = seededDraw(seed);
    const check = newChecker(ledger, draw);
    for (const step of listSteps(ledger, draw, check)) {
      await step();
      await check();
    }
  },
);

test('rows survive packing at each width of index, and when new scores are not the newest by their times', async () => {
  const ledger = await newLedger();
  await report(ledger, 'n');
  const id = await submit(
    ledger,
    Array.from({ length: 300 }, (_, index) => `t${index}`),
    { repetitions: 2 },
  );
  const scoreFrom = (first, age) => ledger.$executeRaw`
    INSERT INTO "Score" ("trialId", revision, "experimentId", status, "createdAt")
    SELECT id, 1, "experimentId", 'ERRORED', now() - ${age}::interval FROM "Trial" WHERE ordinal - ${first} BETWEEN 0 AND 199`;
  await scoreFrom(0, '1s');
  await store.storePackedRows(ledger, id, [1]);
  await scoreFrom(200, '1h');
  expect(await store.readCurrentRows(ledger, id, 1)).toEqual({
    rows: await store.readTrialRows(ledger, id, 1),
    scores: 400,
  });
});

test('what another build kept is not read, and is due to be made again', async () => {
  const ledger = await newLedger();
  const lines = Array.from({ length: store.LARGE_FROM_TRIALS }, (_, index) => `m,t${index},1`);
  const rows = readResults(['model,task,accepted', ...lines].join('\n'), 'a.csv');
  const experiment = await store.importExperiment(ledger, buildImportedSpec(rows, 'a.csv'), rows, 'a.csv');
  const { id } = experiment;
  const key = { experimentId: id, question: 'q', stamp: 's' };
  const listDue = async () => (await store.listExperimentsToKeep(ledger)).map((due) => due.id);
  await store.storePackedRows(ledger, id, [1]);
  expect(await listDue()).toEqual([id]);
  await store.storeAnswers(ledger, experiment, 's', [{ question: 'q', content: null }]);
  expect(await listDue()).toEqual([]);
  expect(await store.findKeptAnswer(ledger, key)).toEqual({ question: 'q', content: null });
  expect(await store.findKeptAnswer(ledger, { ...key, stamp: 'later' })).toBeNull();

  await ledger.packedRows.updateMany({ data: { build: 'other', content: 'of another form' } });
  await ledger.keptAnswer.updateMany({ data: { build: 'other' } });
  expect(await store.findKeptAnswer(ledger, key)).toBeNull();
  expect((await store.readCurrentRows(ledger, id, 1)).rows).toEqual(await store.readTrialRows(ledger, id, 1));
  expect(await listDue()).toEqual([id]);
});
