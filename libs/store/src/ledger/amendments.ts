import { ARTIFACT, type FinalStatus, type Grade } from '#libs/core/protocol';
import {
  capabilitiesOf,
  type FrozenSpec,
  frozenTaskSchema,
  InputError,
  listModelIds,
  nearest,
  type ResolvedTask,
  withChanges,
  inlineReviewers,
} from '#libs/core/spec';
import { asJson, type Db, FIRST_REVISION, type Ledger, toStorable, withExperimentLock } from './database.js';
import { type AmendmentRecord, type ExperimentRecord, getExperiment, specAt } from './experiments.js';
import type { Trial } from './generated/client.js';
import { newId } from './ids.js';
import { insertExperiment, queueExperiment } from './submission.js';
import { findTask } from './tasks.js';
import { findWeightsByName } from './weights.js';

const MAX_AMENDED_TRIALS = 10_000;
const MAX_REASON_CHARS = 2000;

export type AmendmentRequest = { reason: string } & (
  | { kind: 'AUDIT' | 'FINISH' }
  | { kind: 'REGRADE'; tasks: ResolvedTask[] }
  | { kind: 'INTERVENTION' | 'VOID'; trialIds: string[] }
  | { kind: 'RERUN'; trialIds: string[]; changes: unknown }
);

async function namedTrials(db: Db, experimentId: string, ids: string[]): Promise<Trial[]> {
  if (ids.length === 0 || ids.length > MAX_AMENDED_TRIALS)
    throw InputError.of('trials', `name from 1 to ${MAX_AMENDED_TRIALS}`);
  const trials = await db.trial.findMany({
    where: { experimentId, id: { in: toStorable(ids) } },
    orderBy: { ordinal: 'asc' },
  });
  const known = new Set(trials.map(({ id }) => id));
  const unknown = ids.find((id) => !known.has(id));
  if (unknown !== undefined) throw InputError.of(unknown, `is no trial of ${experimentId}`);
  return trials;
}

async function listStoppedTrials(db: Db, { id, revision, amendments }: ExperimentRecord): Promise<Trial[]> {
  if (amendments.some(({ kind, finished }) => kind === 'FINISH' && !finished))
    throw InputError.of(id, 'is being finished already');
  const trials = await db.trial.findMany({
    where: { experimentId: id, scores: { some: { revision, stopped: true } } },
    orderBy: { ordinal: 'asc' },
  });
  if (trials.length === 0) throw InputError.of(id, 'has no trial that was stopped early');
  return trials;
}

/** Why a new version's verifier could grade no trial of the task. Null if it may grade some. */
async function explainUnverifiable(
  db: Db,
  { id: experimentId, revision }: ExperimentRecord,
  task: string,
  hashes: string[],
  isSamePrompt: boolean,
): Promise<string | null> {
  const inputs = await db.taskInput.findMany({ where: { hash: { in: hashes } }, distinct: 'inputHash' });
  if (inputs.length > 1 && isSamePrompt) return 'has another environment than the agents had';
  const countWith = (...names: string[]): Promise<number> =>
    db.score.count({
      where: {
        experimentId,
        revision,
        trial: { task },
        attempt: { artifacts: { some: { name: { in: names } } } },
      },
    });
  if ((await countWith(ARTIFACT.containerFiles)) > 0) return null;
  if ((await countWith(ARTIFACT.container)) > 0)
    return `has no trial whose container could be saved, and each trial's ${ARTIFACT.container} says why`;
  return (await countWith(ARTIFACT.verdict)) > 0
    ? 'ran under Trialfarm 0.1.0, which saved no containers'
    : null;
}

async function regradeDetails(
  db: Db,
  experiment: ExperimentRecord,
  tasks: ResolvedTask[],
): Promise<AmendmentRecord['details']> {
  const { spec } = experiment;
  const notes: string[] = [];
  for (const { name, hash, kind, sealedIn } of tasks) {
    const ran = spec.tasks.find((task) => task.name === name);
    if (!ran)
      throw InputError.of(
        name,
        `the experiment has no task of this name; the nearest is "${nearest(
          name,
          spec.tasks.map((task) => task.name),
        )}"`,
      );
    if (tasks.filter((task) => task.name === name).length > 1) throw InputError.of(name, 'is given twice');
    if (kind !== ran.kind) throw InputError.of(name, `is of the kind ${kind}, and ran as ${ran.kind}`);
    const isSamePrompt = (await findTask(db, hash))?.prompt === (await findTask(db, ran.hash))?.prompt;
    if (capabilitiesOf(ran).gradedBy === 'verifier' && hash !== ran.hash) {
      const refusal = await explainUnverifiable(db, experiment, name, [hash, ran.hash], isSamePrompt);
      if (refusal) throw InputError.of(name, `${refusal}. Only a new run can grade by this version`);
    }
    if (sealedIn === null && !isSamePrompt)
      notes.push(`The new version of "${name}" has another prompt, which the agents did not see.`);
  }
  return tasks.length > 0 ? { tasks: tasks.map((task) => frozenTaskSchema.parse(task)), notes } : {};
}

/** The trials run again as an experiment of their own, whose scores the revision then takes over. */
async function startRerun(
  db: Db,
  experiment: ExperimentRecord,
  trials: Trial[],
  request: AmendmentRequest,
): Promise<AmendmentRecord['details']> {
  const latest = specAt(experiment, Infinity);
  const changes = request.kind === 'RERUN' ? request.changes : undefined;
  const changed = changes === undefined ? latest : withChanges(latest, changes);
  const tasks = new Set(trials.map(({ task }) => task));
  const spec: FrozenSpec = {
    ...changed,
    tasks: changed.tasks.filter(({ name }) => tasks.has(name)),
    sample: undefined,
    sampledFrom: undefined,
    weights: {
      ...(changes !== undefined && (await findWeightsByName(db, listModelIds(changed)))),
      ...changed.weights,
    },
    decisions: [],
    // Whoever asks for a rerun wants a new attempt.
    reuse: request.kind === 'FINISH' ? changed.reuse : undefined,
    stopEarly: undefined,
    best: undefined,
    // The reviewers stay as they were, whatever became of the arms that they are named after.
    review: experiment.spec.review && inlineReviewers(experiment.spec, experiment.spec.review),
  };
  const id = newId(`${spec.name.slice(0, 30)} ${request.kind.toLowerCase()}`);
  const again = trials.map(({ id: replaces, model, agent, variant, task, repetition, node }) => ({
    replaces,
    model,
    agent,
    variant,
    task,
    repetition,
    node,
  }));
  await insertExperiment(db, { id, spec, trials: again, rerunOf: experiment.id });
  await queueExperiment(db, id, spec);
  if (spec.placement === 'like') {
    await db.$executeRaw`
      UPDATE "OpenTrial" o SET hardware = a.hardware
      FROM "Trial" t JOIN "Score" s ON s."trialId" = t.replaces AND s.revision = ${FIRST_REVISION} JOIN "Attempt" a ON a.id = s."attemptId"
      WHERE t.id = o."trialId" AND o."experimentId" = ${id}`;
    // A trial that never ran follows its partners.
    await db.$executeRaw`
      UPDATE "OpenTrial" o SET hardware = a.hardware
      FROM "Trial" t JOIN "Score" s ON s."trialId" = t.id AND s.revision = ${FIRST_REVISION} JOIN "Attempt" a ON a.id = s."attemptId"
      WHERE t."experimentId" = ${experiment.id} AND t.task = o.task AND t.repetition = o.repetition
        AND o."experimentId" = ${id} AND o.hardware IS NULL`;
  }
  return { changes, rerunId: id };
}

function explainUnamendable(
  { finished, rerunOf, reviewOf, importedFrom }: ExperimentRecord,
  kind: AmendmentRequest['kind'],
): string | null {
  if (rerunOf) return `is a rerun; amend ${rerunOf} instead`;
  if (reviewOf) return `is a review; amend ${reviewOf} instead`;
  if (importedFrom !== null && kind !== 'VOID') return 'was imported, and has no attempts';
  return finished || kind === 'VOID' || kind === 'INTERVENTION'
    ? null
    : 'has not finished; wait for it, or cancel it';
}

/** Appends an amendment. Its revision is made afterwards, by the regrade workflow. */
export function amendExperiment(
  ledger: Ledger,
  experimentId: string,
  request: AmendmentRequest,
): Promise<AmendmentRecord> {
  const reason = request.reason.trim();
  if (!reason || reason.length > MAX_REASON_CHARS)
    throw InputError.of('reason', `must have 1 to ${MAX_REASON_CHARS} characters`);
  return withExperimentLock(ledger, experimentId, async (db) => {
    const experiment = await getExperiment(db, experimentId);
    const refusal = explainUnamendable(experiment, request.kind);
    if (refusal) throw InputError.of(experimentId, refusal);
    let trials = 'trialIds' in request ? await namedTrials(db, experimentId, request.trialIds) : [];
    if (request.kind === 'FINISH') trials = await listStoppedTrials(db, experiment);
    let details: AmendmentRecord['details'] = {};
    if (request.kind === 'REGRADE') details = await regradeDetails(db, experiment, request.tasks);
    if (request.kind === 'RERUN' || request.kind === 'FINISH')
      details = await startRerun(db, experiment, trials, request);
    const revision = (experiment.amendments.at(-1)?.revision ?? FIRST_REVISION) + 1;
    const trialIds = trials.map(({ id }) => id);
    await db.amendment.create({
      data: toStorable({
        experimentId,
        revision,
        kind: request.kind,
        reason,
        trialIds,
        details: asJson(details),
      }),
    });
    return (await getExperiment(db, experimentId)).amendments.at(-1) as AmendmentRecord;
  });
}

/** The experiments that have an amendment without its revision. */
export async function listBeingAmended(db: Db): Promise<string[]> {
  return (await db.amendment.groupBy({ by: ['experimentId'], where: { end: null } })).map(
    ({ experimentId }) => experimentId,
  );
}

export interface Move {
  trialId: string;
  statusBefore: FinalStatus;
  status: FinalStatus;
  gradeBefore: Grade | null;
  grade: Grade | null;
}

/** The trials whose status or grade a revision changed, in running order. */
export function listMoves(db: Db, { experimentId, revision }: AmendmentRecord): Promise<Move[]> {
  return db.$queryRaw`
    SELECT s."trialId", old.status::text AS "statusBefore", s.status::text, was.grade::text AS "gradeBefore", g.grade::text
    FROM "Score" s
    JOIN "Trial" t ON t.id = s."trialId"
    JOIN "Score" old ON old."trialId" = s."trialId" AND old.revision = s.revision - 1
    LEFT JOIN "Grading" g ON g."attemptId" = s."attemptId" AND g.revision = s."gradedIn"
    LEFT JOIN "Grading" was ON was."attemptId" = old."attemptId" AND was.revision = old."gradedIn"
    WHERE s."experimentId" = ${experimentId} AND s.revision = ${revision} AND (s.status <> old.status OR g.grade IS DISTINCT FROM was.grade)
    ORDER BY t.ordinal`;
}
