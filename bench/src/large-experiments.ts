// Experiments too large to run. Their rows are made with SQL, from those of one real attempt, or are imported.

import { range } from 'd3-array';
import { seededDraw } from '#libs/analysis/stats';
import { MAX_PLANNED_TRIALS } from '#libs/core/spec';
import { listExperimentsToKeep, openLedger } from '#libs/store/ledger';
import { type LocalFarm, until } from '#rig';
import { AGENT, finish, NO_PREFLIGHT, runTrials, specOf } from './trials.js';

const IMPORTED_ARMS = 50;

/** Runs the attempt that `score` copies. */
export async function runModelAttempt(farm: LocalFarm): Promise<void> {
  await runTrials(farm, specOf(1, { name: 'real', preflight: NO_PREFLIGHT }));
}

/**
 * Gives the last open trials of an experiment a copy of the real attempt's rows. A hash accepts or rejects each, and
 * gives it its tokens and, for one in eight, a finding. The size of the first request depends on the task.
 */
export async function score(farm: LocalFarm, id: string, count: number): Promise<void> {
  const chosen = `SELECT "trialId", ordinal, task, md5("trialId")::uuid AS attempt FROM "OpenTrial"
    WHERE "experimentId" = $1 ORDER BY ordinal DESC LIMIT $2`;
  const copy = (table: string, key: string, changes: string = ''): Promise<unknown> =>
    farm.sql(
      `INSERT INTO "${table}" SELECT copied.* FROM "${table}" model, (${chosen}) t,
      jsonb_populate_record(model, jsonb_build_object('${key}', attempt${changes})) copied
      WHERE model."${key}" = (SELECT id FROM "Attempt" WHERE "trialId" LIKE 'real-%' LIMIT 1)`,
      [id, count],
    );
  const either = (good: string, bad: string): string =>
    `CASE WHEN attempt::text < 'a' THEN '${good}' ELSE '${bad}' END`;
  const tokens = `'promptTokens', hashtext("trialId") & 262143, 'completionTokens', hashtext("trialId") & 8191`;
  const checks = `jsonb_set(model.checks, '{0,passed}', (${either('true', 'false')})::jsonb)`;
  const traits = `model.traits || jsonb_build_object('firstRequestBytes', 9000 + (hashtext(task) & 4095))`;
  await copy('Attempt', 'id', `, 'trialId', t."trialId"`);
  await copy('AttemptStart', 'attemptId');
  await copy('AttemptEnd', 'attemptId', `, 'wallMs', 60000 + t.ordinal, ${tokens}`);
  await copy('Grading', 'attemptId', `, 'grade', ${either('PASS', 'FAIL')}, 'checks', ${checks}`);
  await copy('Analysis', 'attemptId', `, 'traits', ${traits}`);
  await farm.sql(
    `INSERT INTO "Finding" SELECT attempt, 1, 'COMPACTED', 'NOTE', 'The agent compacted its context.', 'wire.jsonl'
    FROM (${chosen}) t WHERE hashtext("trialId") % 8 = 0`,
    [id, count],
  );
  const status = either('ACCEPTED', 'REJECTED');
  await copy('Score', 'attemptId', `, 'trialId', t."trialId", 'experimentId', $1::text, 'status', ${status}`);
  await farm.sql(`DELETE FROM "OpenTrial" WHERE "trialId" IN (SELECT "trialId" FROM (${chosen}) t)`, [
    id,
    count,
  ]);
}

export interface Shape {
  /** Each is an arm with each of two agents. One rule compares the agents, and so pairs every trial. */
  models: number;
  tasks: number;
  repetitions: number;
  /** The trials that stay in the queue. */
  unscored?: number;
}

export function countPlanned({ models, tasks, repetitions }: Shape): number {
  return 2 * models * tasks * repetitions;
}

/** Gives the id of a running experiment. The farm has had `runModelAttempt`. */
export async function makeExperiment(farm: LocalFarm, name: string, shape: Shape): Promise<string> {
  const { tasks, repetitions, unscored = 0 } = shape;
  const agent = (script: string): object => ({ kind: 'command', command: ['sh', '-c', script] });
  const gates = { minUplift: 0.15, minLowerBound: 0, maxFalseCompletionRise: 0, minWorkPerHourRatio: 1.1 };
  const names = Array.from({ length: shape.models }, (_, index) => `m${index}`);
  const id = await farm.submit(
    specOf(tasks, {
      name,
      // No node has this engine, so that nothing runs.
      models: Object.fromEntries(names.map((model) => [model, { engine: 'absent', id: model }])),
      agents: { x: agent(AGENT), y: agent(`${AGENT}; true`) },
      decisions: [{ name: 'rule', baseline: { agent: 'x' }, candidate: { agent: 'y' }, ...gates }],
      repetitions,
      preflight: NO_PREFLIGHT,
    }),
  );
  const isRunning = async (): Promise<boolean> =>
    (await farm.experiment<{ state: string }>(id, 'state')).state === 'RUNNING';
  await until(`${id} runs`, isRunning, Infinity);
  await score(farm, id, countPlanned(shape) - unscored);
  return id;
}

/** Scores the trials that are left, and waits for its end. */
export async function finishExperiment(farm: LocalFarm, id: string): Promise<void> {
  await farm.client.mutation({ pauseExperiment: { __args: { id }, id: true } });
  await score(farm, id, MAX_PLANNED_TRIALS);
  // This wakes its workflow, which has not heard of the scores.
  await farm.client.mutation({ resumeExperiment: { __args: { id }, id: true } });
  await finish(farm, id);
}

/** Waits until the API has done what it does in the background for large experiments, and Postgres likewise. */
export async function settle(farm: LocalFarm): Promise<void> {
  await farm.sql('VACUUM ANALYZE');
  const ledger = openLedger(farm.addresses.database);
  const isKept = async (): Promise<boolean> => (await listExperimentsToKeep(ledger)).length === 0;
  await until('the API has prepared the experiments', isKept, 600_000, 1000).finally(() =>
    ledger.$disconnect(),
  );
}

/** So that neither the API nor Postgres has anything in its own memory. */
export async function restartFarm(farm: LocalFarm): Promise<void> {
  await farm.succeed('down');
  await farm.up();
}

/** A file of results for 50 arms, whose rates differ by arm and by task. */
export function writeResults(farm: LocalFarm, file: string, tasks: number, repetitions: number): number {
  const draw = seededDraw(1);
  const lines = range(IMPORTED_ARMS * tasks * repetitions).map((index) => {
    const arm = index % IMPORTED_ARMS;
    const task = Math.floor(index / IMPORTED_ARMS) % tasks;
    const repetition = 1 + Math.floor(index / IMPORTED_ARMS / tasks);
    const isAccepted = draw(100) < 10 + arm + (task % 40);
    return [`m${arm >> 1}`, `a${arm % 2}`, `t${task}`, repetition, Number(isAccepted), 30 + draw(600)].join();
  });
  farm.write({ [file]: ['model,agent,task,repetition,accepted,seconds', ...lines].join('\n') });
  return lines.length;
}

/** Reads it to its end, and keeps none of it. */
export async function readReport(farm: LocalFarm, id: string): Promise<void> {
  const headers = { authorization: `Bearer ${farm.settings.token}` };
  const response = await fetch(`${farm.addresses.api}/reports/${id}`, { headers });
  if (!response.ok) throw new Error(`The report was refused: ${await response.text()}`);
  await response.body?.pipeTo(new WritableStream());
}
