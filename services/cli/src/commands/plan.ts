import { group } from 'd3-array';
import { fields } from '#libs/client/graphql';
import { ApiError, type UserClient } from '#libs/client/http';
import { type Plan, planExperiment, type Timing, USUAL_TRIAL } from '#libs/scheduling/plan';
import { duration, plural } from '#libs/reports/words';
import { describeSample, freezeSpec, InputError } from '#libs/core/spec';
import { describeScope, points, type Prospect } from '#libs/analysis/stats';
import { withTemporaryFolder } from '#libs/host/system';
import { hashTaskInput, summariseTask } from '#libs/tasks/task';
import { connect } from '../connect.js';
import { type ExperimentFile, readExperimentFile } from '../experiment-file.js';
import type { SubmitOptions } from '../definitions/experiments.js';
import { describeOverlap, FIT, OVERLAP_ADVICE } from '../fit-text.js';
import { describePlannedReuse, describePlannedStopping, PLANNED_SAVINGS } from '../planned-savings.js';
import { describePlannedDownloads, hubArgumentFor, PLANNED_DOWNLOADS } from '../pulls.js';
import { summariseModels, sweepLines } from '../sweep-text.js';
import { printResult, table } from '../terminal.js';

const SAMPLED_NAMES_SHOWN = 40;
const PLAN = {
  ...PLANNED_SAVINGS,
  ...PLANNED_DOWNLOADS,
  ...fields(
    'trials',
    'tasks',
    'sampledFrom',
    'arms',
    'repetitions',
    'placement',
    'loads',
    'expectedMs',
    'worstMs',
    'warnings',
  ),
  nodes: fields('name', 'hardware', 'trials', 'loads', 'models'),
  fits: { ...FIT, model: true },
  overlap: { nodes: OVERLAP_ADVICE, savedMs: true },
  checks: fields('tasks', 'ms', 'measuredChecks'),
  detectable: fields('similarTasks', 'theseTasks'),
  decisions: {
    ...fields('name', 'scope', 'tasks', 'pairsPerTask', 'detectable', 'target'),
    ...fields('tasksNeeded', 'repetitionsNeeded', 'neverMet', 'notes'),
  },
};

async function askFarm(
  client: UserClient,
  { spec, parsed, tasks, sampledFrom, sealedSets }: ExperimentFile,
): Promise<Plan> {
  const named = { ...spec, tasks: [...tasks.map(({ name, hash }) => `${name}@${hash}`), ...sealedSets] };
  const unpushedTasks = Object.fromEntries(
    tasks.map((task) => [
      task.hash,
      { kind: task.kind, hasImage: task.hasImage, inputHash: hashTaskInput(task) },
    ]),
  );
  return (
    await client.graphql.query({
      plan: { __args: { spec: named, sampledFrom, unpushedTasks, ...hubArgumentFor(parsed) }, ...PLAN },
    })
  ).plan as Plan;
}

/** A spec can be checked and sized before any farm runs, unless only the farm knows its tasks. */
async function planFor(read: ExperimentFile, file: string): Promise<Plan> {
  try {
    return await askFarm(await connect(), read);
  } catch (error) {
    const isRefusal = error instanceof InputError || (error instanceof ApiError && error.status !== null);
    if (isRefusal || read.sealedSets.length > 0) throw error;
    const frozen = freezeSpec(read.parsed, read.tasks.map(summariseTask), file, {}, read.sampledFrom);
    const alone = planExperiment(frozen, null);
    return {
      ...alone,
      warnings: [`Placement and time are not shown. ${(error as Error).message}`, ...alone.warnings],
    };
  }
}

function describeBasis({ measuredTrials, sameTasks, unmeasuredAgents, speedKnownOn }: Timing): string {
  const bySpeed = `from its measured speed on ${speedKnownOn.join(', ')}, if a trial takes ${USUAL_TRIAL.turns} turns; on any other node it counts at the wall limit`;
  if (measuredTrials === 0 && speedKnownOn.length > 0) return `never run here, so ${bySpeed}`;
  if (measuredTrials === 0) return `never run here, so it counts at the wall limit`;
  const rest =
    unmeasuredAgents.length > 0
      ? `; with ${unmeasuredAgents.join(', ')} ${speedKnownOn.length > 0 ? bySpeed : 'it counts at the wall limit'}`
      : '';
  return `from ${plural(measuredTrials, 'earlier trial')} on ${sameTasks ? 'these' : 'other'} tasks${rest}`;
}

/** The models of a sweep share a line where they can. */
function basisLines(timings: Timing[], { parsed }: ExperimentFile): string[] {
  const keyOf = (timing: Timing): string =>
    `${parsed.models[timing.model]?.sweptFrom?.name ?? timing.model}/${describeBasis(timing)}`;
  return [...group(timings, keyOf).values()].map((alike) => {
    const names = summariseModels(
      parsed,
      alike.map(({ model }) => model),
    );
    return `  ${names}: ${describeBasis(alike[0] as Timing)}`;
  });
}

function checkLines({ checks }: Plan): string[] {
  if (!checks?.tasks) return [];
  const basis =
    checks.measuredChecks > 0 ? `from ${plural(checks.measuredChecks, 'earlier check')}` : 'a guess';
  return [
    `Before the first trial, preflight sets up and checks ${plural(checks.tasks, 'task')}: ${duration(checks.ms)} (${basis}).`,
  ];
}

function forecastLines(
  { nodes, placement, loads, expectedMs, worstMs, timings }: Plan,
  read: ExperimentFile,
): string[] {
  if (loads === null || worstMs === null) return [];
  const rows = nodes.map((node) => [
    node.name,
    node.hardware,
    String(node.trials),
    String(node.loads),
    summariseModels(read.parsed, node.models),
  ]);
  const worst = `If every trial ran to the wall limit: ${duration(worstMs)}.`;
  return [
    `Placement "${placement}", with ${plural(loads, 'model load')}:`,
    table(['node', 'hardware', 'trials', 'loads', 'models'], rows),
    ...(expectedMs === null
      ? [
          `The farm has run none of these models with these agents, so it cannot tell the time. ${worst}`,
          'For an estimate, measure them with `trialfarm speed`.',
        ]
      : [
          `Expected time: ${duration(expectedMs)}, with nothing else queued. ${worst}`,
          ...basisLines(timings, read),
        ]),
  ];
}

function overlapLines({ overlap }: Plan): string[] {
  if (!overlap) return [];
  const { nodes, savedMs } = overlap;
  return [
    ...nodes.map(describeOverlap),
    ...(savedMs ? [`The experiment would then end about ${duration(savedMs)} sooner.`] : []),
  ];
}

function sensitivityLines({ detectable, tasks }: Plan): string[] {
  if (!detectable) return [];
  const sizeOf = (difference: number | null): string =>
    difference === null ? 'no difference is large enough' : `${points(difference)} points`;
  return [
    'The true difference between two arms that it would detect four times in five:',
    `  ${describeScope('similar-tasks', tasks)}: ${sizeOf(detectable.similarTasks)}`,
    `  ${describeScope('these-tasks', tasks)}: ${sizeOf(detectable.theseTasks)}`,
  ];
}

function describeNeed({ scope, tasks, tasksNeeded, repetitionsNeeded }: Prospect): string {
  const byTasks = tasksNeeded && plural(tasksNeeded, 'task');
  const byRepetitions =
    repetitionsNeeded &&
    `${plural(repetitionsNeeded, 'repetition')} of ${tasks === 1 ? 'this task' : 'these tasks'}`;
  const ways = (scope === 'these-tasks' ? [byRepetitions, byTasks] : [byTasks, byRepetitions]).filter(
    Boolean,
  );
  return ways.length > 0 ? `It would need ${ways.join(' or ')}` : 'No number of tasks would do';
}

function prospectLines(prospect: Prospect): string[] {
  const { name, scope, tasks, pairsPerTask, detectable, target, neverMet, notes } = prospect;
  const power =
    detectable === null
      ? 'No difference is large enough to be detected four times in five.'
      : `It would detect a true difference of ${points(detectable)} points four times in five.`;
  return [
    `\nDecision ${name}, ${describeScope(scope, tasks)}: ${plural(tasks, 'task')}, with ${plural(pairsPerTask, 'pair')} on each`,
    ...[
      neverMet ? `It can never be met: ${neverMet}.` : power,
      `${describeNeed(prospect)} for the interval to clear its bound four times in five at ${points(target)} points.`,
      ...notes,
    ].map((line) => `  ${line}`),
  ];
}

function sampleLines({ tasks, sampledFrom }: Plan, read: ExperimentFile): string[] {
  if (sampledFrom === null) return [];
  const names = read.tasks.map(({ name }) => name);
  const shown = read.sampledFrom !== undefined && tasks <= SAMPLED_NAMES_SHOWN ? `: ${names.join(', ')}` : '';
  return [`It runs ${describeSample({ sample: tasks, sampledFrom })}${shown}.`];
}

export async function plan(file: string, options: SubmitOptions): Promise<void> {
  const { read, planned } = await withTemporaryFolder(async (scratch) => {
    const read = await readExperimentFile(file, scratch, options);
    return { read, planned: await planFor(read, file) };
  });
  const { trials, arms, tasks, repetitions, warnings, decisions } = planned;
  const lines = [
    `${plural(trials, 'trial')}: ${plural(arms, 'arm')}, ${plural(tasks, 'task')}, ${plural(repetitions, 'repetition')}.`,
    ...sampleLines(planned, read),
    ...sweepLines(read.parsed),
    ...describePlannedDownloads(planned, read.parsed),
    ...describePlannedReuse(planned),
    ...(planned.toRun > 0 ? forecastLines(planned, read) : []),
    ...overlapLines(planned),
    ...describePlannedStopping(planned),
    ...checkLines(planned),
    ...sensitivityLines(planned),
    ...warnings,
    ...decisions.flatMap(prospectLines),
  ];
  printResult(options, planned, lines.join('\n'));
}
