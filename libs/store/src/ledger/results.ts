import { group } from 'd3-array';
import {
  analysisSchema,
  type ArtifactRef,
  attemptFactsSchema,
  type AttemptResult,
  gradingSchema,
  joinTestResults,
  settleCredit,
  testResultsSchema,
  type TrialResult,
} from '#libs/core/protocol';
import { selectCurrentReviews } from '#libs/analysis/review';
import { type Arm, type FrozenSpec, resolveModel } from '#libs/core/spec';
import { trialDetailsSchema } from '#libs/reports/import';
import { type Db, EVIDENCE } from './database.js';
import { type ExperimentRecord, type ExperimentView, getExperiment } from './experiments.js';
import type { Prisma } from './generated/client.js';
import { findExposedAttempts, removeHiddenMaterial } from './hidden.js';
import { listHoldouts } from './holdouts.js';
import { readPackets } from './review/reading.js';

const ATTEMPT_PARTS = {
  start: true,
  supersession: true,
  end: true,
  gradings: { include: { testResults: true } },
  artifacts: true,
  analyses: { include: { findings: true } },
} as const;
type AttemptRow = Prisma.AttemptGetPayload<{ include: typeof ATTEMPT_PARTS }>;

const importedSchema = trialDetailsSchema.pick({ ending: true, grade: true, findings: true, stopped: true });

type Unplaced = Omit<AttemptResult, 'scored' | 'packet' | 'reviews'>;

/** With the newest grading and analysis that the revision has. */
function attemptsAt(
  revision: number,
): Pick<Prisma.AttemptFindManyArgs, 'where' | 'orderBy'> & { include: typeof ATTEMPT_PARTS } {
  const latest = { where: { revision: { lte: revision } }, orderBy: { revision: 'desc' }, take: 1 };
  const include = {
    ...ATTEMPT_PARTS,
    gradings: { ...latest, include: { testResults: true } },
    artifacts: { orderBy: { name: 'asc' } },
    analyses: { ...latest, include: { findings: { orderBy: { code: 'asc' } } } },
  };
  return {
    // An attempt that was withdrawn before it began is only an id.
    where: { OR: [{ start: { isNot: null } }, { end: { isNot: null } }] },
    orderBy: { number: 'asc' },
    include: include as unknown as typeof ATTEMPT_PARTS,
  };
}

function toResult(attempt: AttemptRow, spec: FrozenSpec, { model, variant }: Arm): Unplaced {
  const { id, node, hardware, createdAt, start, end, gradings, analyses } = attempt;
  const served = resolveModel(spec, model, node);
  const {
    grade = null,
    checks = [],
    rewards = null,
    rounds = [],
    ignoredFiles = [],
    tests = null,
    testCredit,
    isCut = false,
  } = gradings[0]
    ? joinTestResults(
        gradingSchema.parse(gradings[0]),
        testResultsSchema.parse(gradings[0].testResults?.results ?? []),
      )
    : {};
  const { findings = [], measurements = null } = analyses[0] ? analysisSchema.parse(analyses[0]) : {};
  return {
    id,
    node,
    hardware,
    superseded: attempt.supersession !== null,
    scripted: end && end.engineKind === 'scripted',
    engine: served.engine,
    modelId: served.id,
    startedAt: end?.startedAt ?? start?.createdAt ?? createdAt,
    endedAt: end?.endedAt ?? null,
    ending: end?.ending ?? null,
    cause: end?.cause ?? null,
    podFailure: end?.podFailure ?? null,
    ...attemptFactsSchema.parse(end ?? {}),
    grade,
    tests,
    testCredit: settleCredit(testCredit, findings),
    gradingCut: isCut,
    feedbackOutput: spec.variants[variant]?.feedbackOutput ?? false,
    checks,
    rewards,
    rounds,
    ignoredFiles,
    findings,
    measurements,
    artifacts: attempt.artifacts.filter(
      ({ revision }) => revision === EVIDENCE || revision === gradings[0]?.revision,
    ),
  };
}

/** By the trial that they ran again: the attempts of the reruns that a revision has taken over. */
async function rerunAttempts(
  db: Db,
  { amendments }: ExperimentRecord,
  trialIds: string[],
  revision: number,
): Promise<Map<string | null, Unplaced[]>> {
  const byTrial = new Map<string | null, Unplaced[]>();
  for (const { details } of amendments.filter((amendment) => amendment.revision <= revision)) {
    if (!details.rerunId) continue;
    const { id: experimentId, spec } = await getExperiment(db, details.rerunId);
    const trials = await db.trial.findMany({
      where: { experimentId, replaces: { in: trialIds } },
      include: { attempts: attemptsAt(revision) },
    });
    for (const { replaces, attempts, ...arm } of trials)
      byTrial.set(replaces, [
        ...(byTrial.get(replaces) ?? []),
        ...attempts.map((attempt) => toResult(attempt, spec, arm)),
      ]);
  }
  return byTrial;
}

async function withheldTasks(db: Db, { tasks }: FrozenSpec): Promise<Set<string>> {
  const sealed = tasks.filter(({ sealedIn }) => sealedIn !== null);
  const demoted =
    sealed.length > 0
      ? (await listHoldouts(db)).filter(({ demotion }) => demotion).map(({ name }) => name)
      : [];
  return new Set(sealed.filter(({ sealedIn }) => !demoted.includes(sealedIn ?? '')).map(({ name }) => name));
}

async function findTrials(
  db: Db,
  experiment: ExperimentView,
  where: Prisma.TrialWhereInput,
  take: number,
  revision: number,
): Promise<TrialResult[]> {
  const trials = await db.trial.findMany({
    where: { experimentId: experiment.id, ...where },
    take,
    orderBy: { ordinal: 'asc' },
    include: {
      open: true,
      imported: experiment.importedFrom !== null,
      scores: {
        where: { revision },
        include: { attempt: { select: { original: { select: { trialId: true } } } } },
      },
      attempts: attemptsAt(revision),
    },
  });
  const reruns = await rerunAttempts(
    db,
    experiment,
    trials.map(({ id }) => id),
    revision,
  );
  const withheld = await withheldTasks(db, experiment.spec);
  const ids = [...trials.flatMap(({ attempts }) => attempts), ...[...reruns.values()].flat()].map(
    ({ id }) => id,
  );
  const packets = group(
    await readPackets(db, experiment, revision, { where: { attemptId: { in: ids } } }),
    ({ attemptId }) => attemptId,
  );
  const results = trials.map(({ open, scores: [score], attempts, imported, ...trial }): TrialResult => ({
    ...trial,
    imported: imported?.details ? importedSchema.parse(imported.details) : undefined,
    status: score?.status ?? (open?.startedAt ? 'RUNNING' : 'PENDING'),
    statusReason: score?.reason ?? null,
    reusedFrom: score?.attempt?.original?.trialId ?? null,
    stopped: score?.stopped ?? false,
    withheld: withheld.has(trial.task),
    awaitsEvaluation: open?.awaitsEvaluation ?? false,
    attempts: [
      ...attempts.map((attempt) => toResult(attempt, experiment.spec, trial)),
      ...(reruns.get(trial.id) ?? []),
    ].map((attempt) => {
      const shown = <Part extends { artifacts: ArtifactRef[] }>(part: Part): Part =>
        withheld.has(trial.task) ? { ...part, artifacts: [] } : part;
      const own = packets.get(attempt.id) ?? [];
      const [packet = null] = own.slice(-1).map(({ reviews: _reviews, ...last }) => shown(last));
      return {
        ...shown(attempt),
        scored: score?.attemptId === attempt.id,
        packet,
        reviews: selectCurrentReviews(own).map(shown),
      };
    }),
  }));
  if (!experiment.readOnly) return results;
  const exposed = await findExposedAttempts(db, ids);
  return results.map((trial) => removeHiddenMaterial(trial, experiment, exposed));
}

export async function findTrial(
  db: Db,
  experiment: ExperimentView,
  id: string,
  revision: number,
): Promise<TrialResult | null> {
  return (await findTrials(db, experiment, { id }, 1, revision))[0] ?? null;
}

export function findTrialsById(
  db: Db,
  experiment: ExperimentView,
  ids: string[],
  revision: number,
): Promise<TrialResult[]> {
  return findTrials(db, experiment, { id: { in: ids } }, ids.length, revision);
}
