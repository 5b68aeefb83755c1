// Compares the ledger with what the nodes really did.

import { group, pairs } from 'd3-array';
import { laneId } from '#libs/core/protocol';
import { REPORT_MS } from './farm.js';
import { PATIENCE_MS } from './faults.js';
import { passes } from './node.js';

const isFinished = ({ end }) => end?.ending === 'EXITED';

/** The farm counts silence in steps, of which the first may have begun before the last report. */
const LEAST_PATIENCE_MS = PATIENCE_MS - 2 * REPORT_MS;

/** The times at which the farm had not heard the node for as long as it waits. */
function listAbsences({ reports, clock }, node) {
  const heardMs = [
    0,
    ...reports.filter((report) => report.node === node).map(({ atMs }) => atMs),
    clock.nowMs,
  ];
  return pairs(heardMs).filter(([fromMs, untilMs]) => untilMs - fromMs >= LEAST_PATIENCE_MS);
}

/**
 * Whether `rival` may rightly have taken the trial of `run`. The farm gives a trial up only once its patience with the
 * node has run out. It takes it up again when it hears of the run, unless a rival has been let in by then.
 */
function mayReplace(farm, rival, run) {
  const runOrderedMs = farm.orderedMs.get(run.attemptId);
  const rivalOrderedMs = farm.orderedMs.get(rival.attemptId);
  return listAbsences(farm, run.node).some(([fromMs, untilMs]) => {
    const heard = farm.reports.find(
      ({ atMs, spooled }) =>
        atMs >= untilMs && spooled.some(({ attemptId, begun }) => begun && attemptId === run.attemptId),
    );
    const isInTime = !rival.wasAdmitted || !heard || heard.atMs >= rival.askedMs;
    const givenUpMs = Math.max(runOrderedMs, fromMs + LEAST_PATIENCE_MS);
    return givenUpMs <= Math.min(untilMs, rivalOrderedMs) && isInTime;
  });
}

/**
 * Whether `run` may have lost its trial to a run that had started by then. A replacement that started without the farm's
 * answer may lose it again, to the run that it replaced. A lost trial stays lost, even if the winner has to be retried.
 */
function isReplaced(farm, run, byMs = Infinity) {
  return farm.runs.some(
    (rival) =>
      rival !== run &&
      rival.trialId === run.trialId &&
      rival.startMs <= byMs &&
      (mayReplace(farm, rival, run) || (!run.wasAdmitted && mayReplace(farm, run, rival))),
  );
}

function listRunsAgain(farm) {
  return [...group(farm.runs, ({ trialId }) => trialId)].flatMap(([trialId, runs]) =>
    runs.flatMap((later, index) =>
      runs.slice(0, index).flatMap((run) => {
        if (run.attemptId === later.attemptId)
          return `Run again: one attempt of ${trialId} was started twice.`;
        // A node that was absent, and gets no answer, starts an attempt that the farm has given up.
        const isExcused =
          !isFinished(run) ||
          isReplaced(farm, run, later.startMs) ||
          (!later.wasAdmitted && isReplaced(farm, later));
        return isExcused
          ? []
          : `Run again: ${trialId} was finished on ${run.node}, and started on ${later.node}.`;
      }),
    ),
  );
}

/** What must hold at every moment. */
export async function watch(farm) {
  const stored = new Set(
    (await farm.ledger.delivery.findMany({ where: { lost: false } })).map(({ attemptId }) => attemptId),
  );
  const isKept = ({ attemptId }) =>
    stored.has(attemptId) || farm.nodes.some(({ spool }) => spool.has(attemptId));
  const lost = farm.runs.filter((run) => !isKept(run));
  return [
    ...lost.map(({ trialId }) => `Lost: a run of ${trialId} is in no spool, and not stored.`),
    ...listRunsAgain(farm),
  ];
}

function listLosses(farm, attempts, cancelled) {
  return farm.runs.flatMap((run) => {
    const { end, delivery, artifacts, supersession, scores, trial } = attempts.get(run.attemptId);
    if (!end || end.ending !== run.end?.ending || delivery?.lost !== false || artifacts.length !== 1)
      return `Lost: the ledger lacks the end or the evidence of a run of ${run.trialId}.`;
    if (!isFinished(run) || scores.length === 1) return [];
    const wasAbsent = listAbsences(farm, run.node).some(
      ([, untilMs]) => untilMs >= farm.orderedMs.get(run.attemptId),
    );
    const isUnwanted = trial.scores[0]?.stopped || cancelled.has(trial.experimentId);
    return supersession && (isReplaced(farm, run) || (isUnwanted && (wasAbsent || !run.wasAdmitted)))
      ? []
      : `Lost: a finished run of ${run.trialId} has no score.`;
  });
}

function listWrongScores(farm, trials, attempts, cancelled) {
  const runs = new Map(farm.runs.map((run) => [run.attemptId, run]));
  const used = new Set();
  return trials.flatMap(({ id, experimentId, model, task, repetition, scores, attempts: own }) => {
    if (scores.length !== 1 || own.filter(({ gradings }) => gradings.length > 0).length > 1)
      return `Scored twice, or never: ${id}.`;
    const [{ status, stopped, attemptId }] = scores;
    if (status === 'SKIPPED' && (stopped || cancelled.has(experimentId))) return [];
    const attempt = attempts.get(attemptId);
    const run = runs.get(attempt?.copyOf ?? attemptId);
    if (used.has(`${experimentId} ${run?.attemptId}`)) return `Scored twice: the run that ${id} uses.`;
    used.add(`${experimentId} ${run?.attemptId}`);
    const isRight =
      status === (passes(model, task) ? 'ACCEPTED' : 'REJECTED') &&
      isFinished(run) &&
      !attempt.supersession &&
      run.trialId.endsWith(`/${model}/a/default/${task}/${repetition}`);
    return isRight ? [] : `Wrong score: ${id} is ${status}.`;
  });
}

/** Of a farm whose experiments have all ended. Only the lanes stay. */
export function listLeftovers({ nodes, temporal }) {
  const lanes = nodes.map(({ name }) => laneId(name));
  return [
    ...nodes.flatMap(({ name, spool }) => (spool.size > 0 ? `Left over: the spool of ${name}.` : [])),
    ...temporal.ids.flatMap((id) => (lanes.includes(id) ? [] : `Left over: the workflow ${id}.`)),
  ];
}

/** For a farm whose experiments have all ended. Also gives how much of each kind of event the history has. */
export async function audit(farm) {
  const trials = await farm.ledger.trial.findMany({
    include: {
      scores: true,
      attempts: {
        include: {
          end: true,
          delivery: true,
          supersession: true,
          artifacts: true,
          gradings: true,
          scores: true,
        },
      },
    },
  });
  const attempts = new Map(
    trials.flatMap((trial) => trial.attempts.map((attempt) => [attempt.id, { ...attempt, trial }])),
  );
  const events = await farm.ledger.experimentEvent.findMany({ where: { kind: 'CANCELLED' } });
  const cancelled = new Set(events.map(({ experimentId }) => experimentId));
  const count = (items, holds) => [...items].filter(holds).length;
  return {
    broken: [
      ...listRunsAgain(farm),
      ...listLosses(farm, attempts, cancelled),
      ...listWrongScores(farm, trials, attempts, cancelled),
      ...listLeftovers(farm),
    ],
    seen: {
      experiments: new Set(trials.map(({ experimentId }) => experimentId)).size,
      trials: trials.length,
      runs: farm.runs.length,
      'cut short': count(farm.runs, (run) => !isFinished(run)),
      overlapped: count(farm.runs, (run) =>
        farm.runs.some(
          (other) => other.node === run.node && other.startMs < run.startMs && other.endMs > run.startMs,
        ),
      ),
      superseded: count(attempts.values(), ({ supersession }) => supersession),
      reused: count(attempts.values(), ({ copyOf }) => copyOf),
      stopped: count(trials, ({ scores }) => scores[0]?.stopped),
    },
  };
}
