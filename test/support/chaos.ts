// The work that the chaos tests keep a farm busy with, and what they demand of it afterwards.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { builtFile } from '#libs/host/system';
import { until } from '#rig';
import { download, expectWhole } from './farm.js';
import { experiment, shell } from './specs.js';

/** How long after an attempt's last sign of life the fault that ended it may lie, or how long before its start. */
const SLACK_MS = 3000;

// The agent names its run to the model and on its output, and writes down what the model says.
const AGENT = `const run = crypto.randomUUID();
const task = require("fs").readFileSync(0, "utf8");
console.log(run);
fetch(process.env.OPENAI_BASE_URL + "/chat/completions", {
  method: "POST",
  body: JSON.stringify({ messages: [{ role: "user", content: run + " " + task }] }),
}).then((reply) => reply.json()).then(({ choices }) => require("fs").writeFileSync("answer.txt", choices[0].message.content));`;

const says = (when, text) => ({ when, replies: [{ text, delay: '1s' }] });
const SCRIPTS = {
  right: [says('', '42\n')],
  mixed: [says('task-0', '7\n'), says('task-2', '7\n'), says('', '42\n')],
};
const DECISIONS = 'decisions { outcome stop { slots } comparison { difference validPairs invalidPairs } }';

/** Each round has a candidate of its own. Every second one reuses the baseline of the round before, which may still run. */
export const specOf = (round) =>
  experiment(['task-0', 'task-1', 'task-2', 'task-3'], {
    models: {
      right: { engine: 'logged', id: 'right', maxOutput: 100 + Math.floor(round / 2) },
      mixed: { engine: 'logged', id: 'mixed', maxOutput: 100 + round },
    },
    agents: { a: shell(`node -e '${AGENT}'`) },
    repetitions: 4,
    placement: 'any',
    retries: 50,
    reuse: true,
    stopEarly: ['decisions'],
    decisions: [
      {
        name: 'gain',
        baseline: { model: 'right' },
        candidate: { model: 'mixed' },
        minUplift: 0.1,
        minTasks: 4,
        mayDiffer: ['hardware'],
      },
    ],
  });

const engineLogOf = (farm) => join(farm.folder, 'engines.log');

/** For a node file: the scripted engine, with one log that outlives every crash, and that the farm knows nothing of. */
export function writeEngines(farm) {
  for (const [id, conversations] of Object.entries(SCRIPTS))
    farm.write({ [`${id}.json`]: JSON.stringify({ conversations }) });
  const options = '{"scriptFile":"${MODEL}.json","port":${PORT},"loadMs":300,"tokensPerSecond":2000}';
  const start = [
    'sh',
    '-c',
    'exec "$@" >>"$0"',
    engineLogOf(farm),
    process.execPath,
    builtFile('libs/engines/src/drivers/scripted-main.js'),
    options,
  ];
  return { logged: { kind: 'command', start } };
}

/** Which trials past the stop have run is a matter of timing. */
export const statusesOf = (trials) =>
  [
    ...new Set(
      trials.flatMap(({ model, task, status, stopped }) => (stopped ? [] : `${model}/${task} ${status}`)),
    ),
  ].sort();

/** Keeps two experiments open while `isWanted`, so that there is always work to hit. Gives their ids. */
async function keepBusy(farm, isWanted) {
  const mutation =
    'mutation ($spec: JSON!, $requestId: String) { submitExperiment(spec: $spec, requestId: $requestId) { id } }';
  const ids = [];
  while (isWanted()) {
    const variables = { spec: specOf(ids.length + 2), requestId: `round-${ids.length}` };
    ids.push((await until('it is submitted', () => farm.graphql(mutation, variables))).submitExperiment.id);
    if (ids.length > 1)
      await until(
        'the one before is finished',
        async () => (await sleep(500), (await farm.experiment(ids.at(-2), 'finished')).finished),
        900_000,
      );
  }
  return ids;
}

/** Only the last attempt of a trial ran to its end, and a fault on its own node ended each of the others. Gives those. */
export function expectExplained(trials, struck) {
  const cutShort = trials.flatMap(({ attempts }) => attempts.slice(0, -1));
  const isExplained = ({ node, ending, startedAt, endedAt }) =>
    ['INTERRUPTED', 'ENGINE_FAULT'].includes(ending) &&
    struck.some(
      (fault) =>
        fault.node === node &&
        fault.fromMs <= Date.parse(endedAt) + SLACK_MS &&
        fault.untilMs >= Date.parse(startedAt) - SLACK_MS,
    );
  expect(cutShort.filter((attempt) => !isExplained(attempt))).toEqual([]);
  return cutShort;
}

/** The engines saw each attempt of all the farm's trials at most once, and no run that the ledger does not hold. */
export async function expectNoRunAgain(farm, trials) {
  const seen = [
    ...readFileSync(engineLogOf(farm), 'utf8').matchAll(/^request with 1 messages "([\da-f-]{36})/gm),
  ].map(([, run]) => run);
  const known = [];
  for (const attempt of trials.flatMap(({ attempts }) => attempts)) {
    if (!attempt.artifacts.some(({ name }) => name === 'stdout.log')) continue;
    const run = (await download(attempt, 'stdout.log')).trim();
    if (attempt.scored) expect(seen).toContain(run);
    known.push(run);
  }
  expect(seen.filter((run, index) => !known.includes(run) || seen.indexOf(run) !== index)).toEqual([]);
}

/**
 * Runs an experiment without faults, and then others for as long as `inject` lasts, which must end alike. `inject` gives its
 * faults: each with its time, and the node whose running attempt it may end.
 */
export async function expectUnharmed(farm, nodes, inject) {
  const calmId = await farm.submit(specOf(0));
  const calm = await farm.finish(calmId, 900_000);
  expect(
    statusesOf(calm)
      .map((text) => text.split(' ')[1])
      .sort(),
  ).toEqual([...Array(6).fill('ACCEPTED'), 'REJECTED', 'REJECTED']);
  const verdict = await farm.experiment(calmId, DECISIONS);
  expect(verdict.decisions).toMatchObject([{ outcome: 'NOT_MET', stop: { slots: 10 } }]);
  expect(calm.some(({ stopped }) => stopped)).toBe(true);

  let isInjecting = true;
  const [ids, struck] = await Promise.all([
    keepBusy(farm, () => isInjecting),
    inject().finally(() => (isInjecting = false)),
  ]);
  for (const id of ids) await farm.finish(id, 900_000);
  // A stopped trial's attempt may have started while the API was down, and is collected after the end.
  await until('the spools are empty', () => nodes.every(({ spool }) => spool.length === 0));
  const trials = [];
  for (const [index, id] of ids.entries()) {
    const round = await farm.trials(id);
    expect(statusesOf(round)).toEqual(statusesOf(calm));
    expect(await farm.experiment(id, DECISIONS)).toEqual(verdict);
    await expectWhole(round.filter(({ stopped }) => !stopped));
    const reused = round.filter(({ reusedFrom }) => reusedFrom?.startsWith(`${ids[index - 1]}/right/`));
    expect(Math.min(reused.length, 10)).toBe(index % 2 === 1 ? 10 : 0);
    trials.push(...round);
  }
  const cutShort = expectExplained(trials, struck);
  await expectNoRunAgain(farm, [...calm, ...trials]);

  const kinds = {};
  for (const { kind } of struck) kinds[kind] = (kinds[kind] ?? 0) + 1;
  const during = struck.filter(({ duringAttempt }) => duringAttempt).length;
  console.log(
    `${struck.length} faults, ${during} during an attempt. ${trials.length} trials on scripted models, ${cutShort.length} attempts cut short.`,
    kinds,
  );
}
