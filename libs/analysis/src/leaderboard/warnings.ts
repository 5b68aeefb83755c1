import { group } from 'd3-array';
import { sumOf } from '#libs/core/collections';
import { hashOf, named, type Variant } from '#libs/core/spec';
import type { Warning } from '../stats/warnings.js';
import type { KnownArm, Run } from './arms.js';
import type { ResultKind } from './board.js';
import { MAX_ARMS_PAIRED, type Ranked } from './ranking.js';
import type { BoardTask } from './tally.js';

type Messages = Record<string, string | false>;

function toWarnings(messages: Messages): Warning[] {
  return Object.entries(messages).flatMap(([code, message]) => (message ? { code, message } : []));
}

function countScored(runs: Run[]): number {
  return sumOf(runs, ({ results }) => sumOf(results, ({ scored }) => scored));
}

function differ(runs: Run[], valueOf: (run: Run) => string | null): boolean {
  return new Set(runs.flatMap((run) => valueOf(run) ?? [])).size > 1;
}

export function listHardware(runs: Run[]): string[] {
  return [...new Set(runs.flatMap(({ hardware }) => hardware ?? []))].sort();
}

function describeHolder({ newest: { model, agent, variant } }: KnownArm): string {
  return [model, agent, ...(variant === 'default' ? [] : [variant])].join(' / ');
}

export function listArmWarnings({ item, heldBy, score }: Ranked<KnownArm>): Warning[] {
  const { newest, runs, planned, kind, gpuPercent } = item;
  const variant: Variant = named(newest.experiment.spec.variants, newest.variant);
  const count = (field: 'stopped' | 'unscored' | 'rerun'): number =>
    sumOf(planned, (source) => source[field]);
  const unweighed = kind === 'REAL' ? countScored(runs.filter(({ weights }) => weights.includes(null))) : 0;
  const own = toWarnings({
    HELD_BACK:
      heldBy !== null &&
      score > heldBy.standing &&
      `It stands below ${describeHolder(heldBy.item)}, which ran more tasks, until its results show that it is better.`,
    STOPPED_EARLY:
      count('stopped') > 0 &&
      `${count('stopped')} of its trials were skipped by early stopping. It stopped because of its results, so its rate is slightly biased.`,
    UNFINISHED:
      runs.some(({ experiment }) => !experiment.finished) &&
      'An experiment of it has not finished. Quick trials come in first.',
    UNSCORED:
      count('unscored') > 0 &&
      `${count('unscored')} of its trials were errored or invalid, and are left out.`,
    RERUN_IGNORED:
      count('rerun') > 0 &&
      `${count('rerun')} of its trials were chosen afterwards and run again. Their first results count here.`,
    WEIGHTS_UNKNOWN:
      unweighed > 0 &&
      `Its weights are unknown in ${unweighed} of ${countScored(runs)} trials, and are taken to be the same throughout.`,
    SPILLED:
      gpuPercent !== null &&
      `Only about ${gpuPercent}% of its model was on the GPU, so its times and wall limits are not those of the GPU.`,
    MIXED_ENGINE_SETTINGS:
      differ(runs, ({ engineSettings }) => engineSettings) &&
      'The node files gave its engine different settings in different trials.',
    SHARED_ENGINE:
      runs.some(({ sharedEngine }) => sharedEngine) &&
      'Attempts used one engine at once, so their times depend on each other, and they share its energy.',
    SCORER_GUIDED:
      Boolean(variant.feedbackTurns) &&
      'The agent was told which checks had failed, and tried again. This is not the rate of an agent that works alone.',
    TEST_OUTPUT_SHOWN:
      Boolean(variant.feedbackOutput) &&
      'The agent was shown the output of the checks that it failed, hidden tests included.',
  });
  const imported = runs.flatMap(({ importedWarnings }) => importedWarnings);
  return [...group([...own, ...imported], ({ code }) => code).values()].map(([first]) => first as Warning);
}

export const KIND_NOTICES: Record<ResultKind, string | false> = {
  REAL: false,
  POOLED: 'Real, imported and scripted results are pooled here, as you asked. Heed the marks.',
  IMPORTED:
    'These results were imported. The farm neither ran nor audited them, and knows the arms only by name.',
  SCRIPTED:
    'Scripted models gave these replies. They show the farm at work, and say nothing of a real model.',
  CONTROL: "These agents call no model: they apply a task's reference, or do nothing.",
};

/** `isApart`: another group has the same kind. */
export function listGroupWarnings(
  kind: ResultKind,
  arms: KnownArm[],
  tasks: BoardTask[],
  isApart: boolean,
): Warning[] {
  const runs = arms.flatMap((arm) => arm.runs);
  const hardware = listHardware(runs);
  const count = (flag: 'selfGraded' | 'onHost' | 'matchedByName'): number =>
    tasks.filter((task) => task[flag]).length;
  const versioned = [...group(tasks, ({ name }) => name).values()].filter(({ length }) => length > 1).length;
  const partial = arms.filter(({ results }) => results.size < tasks.length).length;
  const scoringOf = ({ experiment: { spec, importedFrom } }: Run): string | null =>
    importedFrom === null
      ? hashOf([spec.findings, spec.onLimit, spec.onEngineFault, spec.onGuardStop])
      : null;
  return toWarnings({
    [kind]: KIND_NOTICES[kind],
    NO_SHARED_TASKS:
      isApart &&
      'These arms share no version of a task with the other groups, so they cannot be ranked against them.',
    PARTIAL_COVERAGE:
      partial > 0 &&
      `${partial} of the ${arms.length} arms did not run every task. Their scores are partly predicted, from how hard the other arms found the rest.`,
    TASK_VERSIONS:
      versioned > 0 &&
      `${versioned} of the tasks ran in more than one version, and each version counts as a task. A regrade can bring them to one.`,
    MATCHED_BY_NAME:
      kind === 'POOLED' &&
      count('matchedByName') > 0 &&
      `${count('matchedByName')} of the imported tasks have no hash, and were matched to the farm's by name.`,
    MIXED_HARDWARE:
      hardware.length > 1 &&
      `The trials ran on ${hardware.join('; ')}. Wall limits favour the faster machine.`,
    MIXED_SCORING:
      differ(runs, scoringOf) &&
      'The experiments differ in `findings`, `onLimit`, `onEngineFault` or `onGuardStop`, so the same work may have another status.',
    SELF_GRADED:
      count('selfGraded') > 0 &&
      `Only the agent's own tests graded ${count('selfGraded')} of the tasks. Passing them says little about the work.`,
    HOST_ENVIRONMENT:
      count('onHost') > 0 &&
      `${count('onHost')} of the tasks have an image, and ran on the nodes' own programs instead.`,
    MANY_ARMS:
      arms.length > MAX_ARMS_PAIRED &&
      `With over ${MAX_ARMS_PAIRED} arms, two count as tied whenever their intervals overlap.`,
  });
}
