import { extent } from 'd3-array';
import { groupBy } from '#libs/core/collections';
import type { CheckResult, CreditFlag } from '#libs/core/protocol';
import { named, type FrozenSpec, resolveModel } from '#libs/core/spec';
import { percent } from './percent.js';
import { findDrift } from './drift.js';
import { byTask, isAccepted, isScored, sumScores, type TrialRow } from './rows.js';
import { SHORTCOMING_RULES } from './shortcomings.js';

const TASKS_NAMED = 10;

export interface Warning {
  code: string;
  message: string;
}

/** A warning that the rows cannot give themselves, and the trials that it concerns. */
export interface Caveat extends Warning {
  concerns(row: TrialRow): boolean;
}

/** What is known of an experiment besides its rows. */
export interface Context {
  spec: FrozenSpec;
  caveats: Caveat[];
  stopping?: { tiers: Map<string, string | null> } | null;
}

type Rule = (rows: TrialRow[], spec: FrozenSpec) => string | null | false;

/** Each hardware's share of the trials that ran, as text. Empty if none did, or only against remote engines. */
export function computeHardwareMix(rows: TrialRow[]): string {
  const ran = rows.filter(({ hardware, traits }) => hardware && !traits?.remote);
  return [...groupBy(ran, ({ hardware }) => hardware as string)]
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([hardware, { length }]) => `${hardware} ${percent(length / ran.length)}`)
    .join(', ');
}

const servedDifferently: Rule = (rows, spec) => {
  const servings = Object.entries(spec.models).flatMap(([model, { perNode }]) =>
    Object.keys(perNode)
      .filter((node) => rows.some((row) => row.model === model && row.node === node))
      .map((node) => {
        const { engine, id, args } = resolveModel(spec, model, node);
        return `On ${node}, "${model}" was ${[id, ...args].join(' ')} on the engine "${engine}".`;
      }),
  );
  return servings.sort().join(' ');
};

/** By the fingerprint, which has no share for a machine without a GPU. */
const spilled: Rule = (rows) => {
  const shares = rows
    .map(({ traits }) => Number.parseInt(traits?.fingerprint['GPU share'] ?? '100'))
    .filter((share) => share < 100);
  if (shares.length === 0) return null;
  const range = [...new Set(extent(shares))].join('% to ');
  return `In ${shares.length} of ${rows.length} trials only ${range}% of the model was on the GPU, as declared. The processor ran the rest, so times and wall limits are not those of the GPU.`;
};

const retried: Rule = (rows) => {
  const again = rows.filter((row) => row.retried);
  if (again.length === 0) return null;
  const scored = rows.filter(isScored);
  const lost = again.filter(({ status }) => status === 'ERRORED').length;
  const rate = sumScores(scored.filter((row) => !row.retried)) / (scored.length + lost);
  const effect = Number.isNaN(rate) ? '' : ` With those counted as rejected, the rate is ${percent(rate)}.`;
  return `${again.length} of ${rows.length} trials were retried after a fault or an interruption.${effect}`;
};

const selfGraded: Rule = (rows, spec) => {
  const own = new Set(spec.tasks.filter((task) => task.selfGraded).map(({ name }) => name));
  const count = own.size && byTask(rows.filter(({ task }) => own.has(task))).length;
  return (
    count > 0 &&
    `Only the agent's own tests graded ${count} of the tasks. Passing them says little about the work.`
  );
};

function nameTasks(rows: TrialRow[]): string {
  const tasks = byTask(rows).map(([task]) => task);
  const more = tasks.length > TASKS_NAMED ? ` and ${tasks.length - TASKS_NAMED} more` : '';
  return `Tasks: ${tasks.slice(0, TASKS_NAMED).join(', ')}${more}.`;
}

/** It holds only where the credit is what is measured. */
function ofCredit(flag: CreditFlag, problem: string): Rule {
  return (rows) => {
    const flagged = rows.filter((row) => row.credit !== undefined && row.testCredit?.flags.includes(flag));
    return (
      flagged.length > 0 && `The credit of ${flagged.length} of the trials ${problem} ${nameTasks(flagged)}`
    );
  };
}

const unguarded: Rule = (rows) => {
  const has = ({ checks }: TrialRow, wanted: CheckResult['guard']): boolean =>
    checks?.some(({ tier, guard }) => tier === 'core' && guard === wanted) ?? false;
  const open = rows.filter((row) => isAccepted(row) && has(row, 'UNGUARDED') && !has(row, 'GUARDED'));
  if (open.length === 0) return null;
  return `${open.length} of the accepted trials passed only checks that are unguarded: no failing test could be planted in them, so code that fakes a pass might not be caught. ${nameTasks(open)}`;
};

const protocolDrift: Rule = (rows) => {
  const drift = findDrift(rows);
  return drift.length > 0 && `Trials of one arm differ in ${drift.join('; ')}.`;
};

const RULES: Record<string, Rule> = {
  SCRIPTED: (rows) =>
    rows.some(({ scripted }) => scripted) &&
    'A scripted model gave these replies. They show the farm at work, and say nothing of a real model.',
  PROTOCOL_DRIFT: protocolDrift,
  MIXED_PROTOCOL: (rows) => {
    const count = rows.filter(({ rerun }) => rerun).length;
    return (
      count > 0 &&
      `${count} of ${rows.length} trials were chosen afterwards and run again, perhaps under other settings.`
    );
  },
  STOPPED_EARLY: (rows) =>
    rows.some(({ stopped }) => stopped) &&
    'Trials were stopped once the answers were known. A rate then covers only the first tasks and repetitions, and stopping biases it, on average by up to about 5 points. Its interval is widened for that. Do not rank arms by such rates.',
  SERVED_DIFFERENTLY: servedDifferently,
  SPILLED: spilled,
  SHARED_ENGINE: (rows) =>
    rows.some(({ sharedEngine }) => sharedEngine) &&
    'Attempts used one engine at once, so their times depend on each other.',
  ...SHORTCOMING_RULES,
  RETRIED: retried,
  SELF_GRADED: selfGraded,
  UNGUARDED: unguarded,
  CREDIT_UNGUARDED: ofCredit(
    'UNGUARDED',
    'rests on passes in which no failure could be planted, so forged ones might not be caught.',
  ),
  CREDIT_WITHOUT_REFERENCE: ofCredit(
    'NO_REFERENCE',
    'may be too high: without a reference, a test that never started is not counted.',
  ),
  CREDIT_BY_CHECK: ofCredit('NO_REPORT', 'counts each check as one test, for want of a report.'),
  MODEL_LABELLED: (rows, { review }) => {
    const reviewed = rows.filter((row) => row.review);
    const names = [...new Set(reviewed.flatMap((row) => row.review?.reviewers ?? []))].sort();
    const effect = review?.minOverall
      ? `acceptance, which needs a score of ${review.minOverall}`
      : 'no status';
    return (
      names.length > 0 &&
      `Reviews are model-labelled, by ${names.join(', ')}. They add to the false completions, and decide ${effect}.`
    );
  },
  SCORER_GUIDED: (rows, { variants }) =>
    Object.values(variants).some(({ feedbackTurns }) => feedbackTurns) &&
    rows.some(({ variant }) => named(variants, variant).feedbackTurns) &&
    'The agent was told which checks had failed, and tried again. This is not the rate of an agent that works alone.',
  TEST_OUTPUT_SHOWN: (rows, { variants }) =>
    Object.values(variants).some(({ feedbackOutput }) => feedbackOutput) &&
    rows.some(({ variant }) => named(variants, variant).feedbackOutput) &&
    'The agent was shown the output of the checks that it failed, hidden tests included. Its later work may fit those very tests.',
  HOST_ENVIRONMENT: (rows, { environment, tasks }) => {
    const imaged = new Set(
      environment === 'host' ? tasks.filter(({ hasImage }) => hasImage).map(({ name }) => name) : [],
    );
    return (
      imaged.size > 0 &&
      rows.some(({ task }) => imaged.has(task)) &&
      "Tasks that have an image ran on the nodes' own programs instead. Their results are not the benchmark's own."
    );
  },
};

/** What is to be said of any set of trials. */
export function trialWarnings(rows: TrialRow[], { spec, caveats }: Context): Warning[] {
  return [
    ...Object.entries(RULES).flatMap(([code, rule]) => {
      const message = rule(rows, spec);
      return message ? { code, message } : [];
    }),
    ...new Map(
      caveats
        .filter((caveat) => rows.some((row) => caveat.concerns(row)))
        .map(({ code, message }) => [`${code} ${message}`, { code, message }]),
    ).values(),
  ];
}

/** `mixesDiffer`: the cells that are shown together did not all run on one mix of hardware. */
export function cellWarnings(rows: TrialRow[], context: Context & { mixesDiffer: boolean }): Warning[] {
  const mix = context.mixesDiffer && computeHardwareMix(rows);
  const message = `This cell ran on ${mix}, and others on another mix. Wall limits favour the faster machine.`;
  return [...trialWarnings(rows, context), ...(mix ? [{ code: 'MIXED_HARDWARE', message }] : [])];
}
