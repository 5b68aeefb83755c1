import { z } from 'zod';
import type {
  AmendmentRecord,
  ExperimentRecord,
  HoldoutRecord,
  PreflightRecord,
  ReusedTrials,
} from '#libs/store/ledger';
import { armKey, describeSample } from '#libs/core/spec';
import { plural } from '#libs/reports/words';
import type { Caveat, TrialRow } from '#libs/analysis/stats';

const AMENDED_AS: Record<AmendmentRecord['kind'], string> = {
  REGRADE: 'regraded',
  AUDIT: 'audited again',
  INTERVENTION: "recorded a person's help in",
  VOID: 'voided',
  RERUN: 'ran again',
  REVIEW: 'added a review of',
  SETUP: 'invalidated',
  FINISH: 'finished the plan with',
};

const MS_PER_DAY = 86_400_000;

const everyTrial = (): boolean => true;

function ofAmendment({ revision, kind, reason, trialIds, details, finished }: AmendmentRecord): Caveat {
  const trials = new Set(trialIds);
  const tasks = details.tasks?.map(({ name }) => name);
  const what = trials.size > 0 ? plural(trials.size, 'trial') : (tasks?.join(', ') ?? 'every task');
  const more = [
    ...(details.notes ?? []),
    details.changes ? `Changed: ${JSON.stringify(details.changes)}.` : '',
  ];
  const head = finished
    ? `Revision ${revision}`
    : `Revision ${revision}, which these numbers do not show yet,`;
  return {
    code: 'AMENDED',
    message: [`${head} ${AMENDED_AS[kind]} ${what}: ${reason.replace(/\.?$/, '.')}`, ...more]
      .join(' ')
      .trim(),
    concerns: (row) => (trials.size > 0 ? trials.has(row.id) : (tasks?.includes(row.task) ?? true)),
  };
}

const changedVariants = z.object({
  variants: z.record(z.string(), z.object({ feedbackOutput: z.unknown().optional() })),
});

/** A rerun may switch `feedbackOutput` on, which the experiment's own spec then does not show. */
function ofRerunWithOutput({ trialIds, details }: AmendmentRecord): Caveat[] {
  const { variants = {} } = changedVariants.safeParse(details.changes).data ?? {};
  const trials = new Set(trialIds);
  return Object.entries(variants)
    .filter(([, { feedbackOutput }]) => feedbackOutput)
    .map(([variant]) => ({
      code: 'TEST_OUTPUT_SHOWN',
      message:
        'In the trials that ran again, the agent was shown the output of the checks that it failed, hidden tests included.',
      concerns: (row) => row.variant === variant && trials.has(row.id),
    }));
}

function ofPreflight({ kind, subject, place, problems, details }: PreflightRecord): Caveat[] {
  const { variants = [] } = details;
  const concerns = ({ model, agent, variant, task, node }: TrialRow): boolean =>
    ({
      MODEL: model,
      AGENT: `${model}/${agent}`,
      TASK: task,
      ENGINE: node === place && model,
      REQUEST: node === place && variants.includes(variant) && `${model}/${agent}/${variants[0]}`,
    })[kind] === subject;
  return problems
    .filter(({ fatal }) => fatal)
    .map(({ message }) => ({
      code: 'PREFLIGHT_OVERRIDDEN',
      message: `For ${subject}: ${message}`,
      concerns,
    }));
}

function listDays(from: Date, to: Date): string {
  return [...new Set([from, to].map((date) => date.toISOString().slice(0, 10)))].join(' to ');
}

function ofReuse(
  { createdAt }: ExperimentRecord,
  { model, source, oldestAt, newestAt, weightsUnverified }: ReusedTrials,
): Caveat[] {
  const concerns = (row: TrialRow): boolean =>
    row.model === model && Boolean(row.reusedFrom?.startsWith(`${source}/`));
  const days = Math.floor((createdAt.getTime() - oldestAt.getTime()) / MS_PER_DAY);
  const age = days < 1 ? 'less than a day' : `up to ${plural(days, 'day')}`;
  const unverified = {
    code: 'WEIGHTS_UNVERIFIED',
    message: `The farm cannot tell whether the weights of "${model}" have changed since the trials that are reused from ${source}. Those are ${age} older than this experiment.`,
    concerns,
  };
  return [
    {
      code: 'REUSED',
      message: `Trials are reused from ${source}, where they ran on ${listDays(oldestAt, newestAt)}.`,
      concerns,
    },
    ...(weightsUnverified ? [unverified] : []),
  ];
}

export interface CaveatSources {
  reused: ReusedTrials[];
  preflight: PreflightRecord[];
  holdouts: HoldoutRecord[];
  /** The experiments with an identical spec that came before. */
  earlier: string[];
}

/** What must be shown beside a revision's numbers, and is not in its trials. */
export function listCaveats(
  experiment: ExperimentRecord,
  revision: number,
  { preflight, holdouts, earlier, reused }: CaveatSources,
): Caveat[] {
  const { amendments, importedFrom, rerunOf, reviewOf, reviews, spec } = experiment;
  const isReviewed = amendments.some((made) => made.details.registered && made.revision <= revision);
  const sample = describeSample(spec);
  const repeated = earlier.filter((id) => !reused.some(({ source }) => source === id));
  const general = {
    SAMPLED: sample && `This is ${sample}, chosen with the seed ${spec.seed}. The other tasks did not run.`,
    IMPORTED:
      importedFrom &&
      `These results were imported from ${importedFrom}. The farm neither ran nor audited them, and no rule was registered in advance.`,
    RERUN: rerunOf && `These are chosen trials of ${rerunOf}, run again. Read them there.`,
    REVIEWERS:
      reviewOf &&
      `These trials are reviews of ${reviewOf}, and an accepted one gave a valid answer. Read them there.`,
    BEFORE_REVIEW:
      spec.review?.minOverall &&
      !isReviewed &&
      reviews.length > 0 &&
      `Acceptance needs a review score of ${spec.review.minOverall}, which this revision does not apply.`,
    REPEATED_SPEC:
      repeated.length > 0 &&
      `An identical spec ran before, as ${repeated.join(', ')}. This result does not replace that.`,
  };
  return [
    ...Object.entries(general).flatMap(([code, message]) =>
      message ? { code, message, concerns: everyTrial } : [],
    ),
    ...amendments
      .filter(
        (amendment) =>
          amendment.revision <= revision || (!amendment.finished && revision === experiment.revision),
      )
      .filter(({ details }) => !details.registered)
      .map(ofAmendment),
    ...amendments.filter((amendment) => amendment.revision <= revision).flatMap(ofRerunWithOutput),
    ...reused.flatMap((trials) => ofReuse(experiment, trials)),
    ...experiment.cancelledArms.map((arm) => ({
      code: 'ARM_CANCELLED',
      message:
        'This arm was cancelled. Its rate covers only the trials that had finished, which may be the quick ones.',
      concerns: (row: TrialRow) => armKey(row) === armKey(arm),
    })),
    ...preflight.filter(({ stopped }) => !stopped).flatMap(ofPreflight),
    ...holdouts.flatMap(({ name, demotion }) => {
      const tasks = new Set(spec.tasks.filter(({ sealedIn }) => sealedIn === name).map((task) => task.name));
      const message = `The set "${name}" is no longer a holdout: ${demotion?.reason}`;
      return demotion
        ? { code: 'HOLDOUT_DEMOTED', message, concerns: ({ task }: TrialRow) => tasks.has(task) }
        : [];
    }),
  ];
}
