// Makes the revision of each amendment. Nothing of an earlier revision is touched.

import { findingOf, statusOf } from '#libs/audit';
import type { Analysis, Finding, GradedAttempt, RevisionStep } from '#libs/protocol';
import { type Db, FIRST_REVISION, type Ledger, storable, withQueue } from './database.js';
import { type AmendmentRecord, type ExperimentRecord, getExperiment, specAt } from './experiments.js';
import type { Score } from './generated/client.js';
import { insertAnalysis, insertGrading, type JudgementKey } from './judgements.js';
import { isGradedInImage, refTo } from './tasks.js';

const JUDGED_AT_ONCE = 16;

async function analysisOf(db: Db, attemptId: string, revision: number): Promise<Analysis> {
  const row = await db.analysis.findUniqueOrThrow({
    where: { attemptId_revision: { attemptId, revision } },
    include: { findings: true },
  });
  return row as unknown as Analysis;
}

/** Scores a graded trial again, on a new analysis and perhaps a new grade. */
async function rescore(
  db: Db,
  before: Score,
  key: JudgementKey,
  graded: GradedAttempt | null,
  analysis: Analysis,
): Promise<void> {
  const { attemptId, revision } = key;
  const gradedIn = graded ? revision : before.gradedIn;
  if (graded) await insertGrading(db, key, graded);
  await insertAnalysis(db, key, analysis);
  const { grade, cause, attempt } = await db.grading.findUniqueOrThrow({
    where: { attemptId_revision: { attemptId, revision: gradedIn } },
    include: { attempt: { include: { end: true } } },
  });
  const { spec } = await getExperiment(db, before.experimentId);
  const status = statusOf(attempt.end?.ending ?? 'INTERRUPTED', grade, analysis.findings, spec.onLimit);
  const { trialId, experimentId } = before;
  await db.score.create({
    data: {
      trialId,
      experimentId,
      attemptId,
      revision,
      gradedIn,
      auditedIn: revision,
      status,
      reason: cause,
    },
  });
}

/** The graded trials, voided ones aside, that have no score in this revision yet. */
function toJudge(
  db: Db,
  { experimentId, revision }: AmendmentRecord,
  trial: object,
  take?: number,
): Promise<(Score & { trial: { task: string } })[]> {
  const where = { experimentId, revision: revision - 1, voided: false, attempt: { gradings: { some: {} } } };
  return db.score.findMany({
    where: { ...where, trial: { ...trial, scores: { none: { revision } } } },
    include: { trial: { select: { task: true } } },
    take,
  });
}

async function recordIntervention(
  db: Db,
  { spec }: ExperimentRecord,
  amendment: AmendmentRecord,
): Promise<void> {
  const { revision, reason, trialIds } = amendment;
  const found = {
    message: `A person recorded that they helped: ${reason}`,
    evidence: `the amendment of revision ${revision}`,
  };
  const finding = findingOf('OPERATOR_INTERVENTION', found, spec.findings);
  for (const before of await toJudge(db, amendment, { id: { in: trialIds } })) {
    const attemptId = before.attemptId as string;
    const analysis = await analysisOf(db, attemptId, before.auditedIn);
    await rescore(db, before, { attemptId, revision }, null, {
      ...analysis,
      findings: [...analysis.findings, finding],
    });
  }
}

async function voidTrials(db: Db, { revision, reason, trialIds }: AmendmentRecord): Promise<void> {
  await db.$executeRaw`
    INSERT INTO "Score" ("trialId", revision, "experimentId", status, "attemptId", "gradedIn", "auditedIn", voided, reason)
    SELECT "trialId", ${revision}, "experimentId", 'INVALID', "attemptId", "gradedIn", "auditedIn", true, ${storable(`Voided: ${reason}`)}
    FROM "Score" WHERE "trialId" = ANY(${trialIds}) AND revision = ${revision - 1}`;
}

/** A trial whose rerun never began an attempt keeps its score. */
async function adoptRerun(db: Db, { experimentId, revision, details }: AmendmentRecord): Promise<void> {
  await db.$executeRaw`
    INSERT INTO "Score" ("trialId", revision, "experimentId", status, "attemptId", reason)
    SELECT t.replaces, ${revision}, ${experimentId}, s.status, s."attemptId", s.reason
    FROM "Score" s JOIN "Trial" t ON t.id = s."trialId"
    WHERE s."experimentId" = ${details.rerunId} AND s.revision = ${FIRST_REVISION} AND s."attemptId" IS NOT NULL`;
}

/** Every trial that the amendment left alone keeps its score. */
async function finishRevision(db: Db, { experimentId, revision }: AmendmentRecord): Promise<void> {
  await db.$executeRaw`
    INSERT INTO "Score" ("trialId", revision, "experimentId", status, "attemptId", "gradedIn", "auditedIn", voided, reason)
    SELECT "trialId", ${revision}, "experimentId", status, "attemptId", "gradedIn", "auditedIn", voided, reason
    FROM "Score" WHERE "experimentId" = ${experimentId} AND revision = ${revision - 1}
    ON CONFLICT DO NOTHING`;
  await db.amendmentEnd.create({ data: { experimentId, revision } });
}

/** What an experiment's oldest unfinished amendment needs next. Safe to repeat. */
export function nextRevisionStep(ledger: Ledger, experimentId: string): Promise<RevisionStep> {
  return withQueue(ledger, async (db) => {
    const experiment = await getExperiment(db, experimentId);
    const amendment = experiment.amendments.find(({ finished }) => !finished);
    if (!amendment) return { kind: 'done' };
    const { kind, revision, details } = amendment;
    if (!experiment.finished || (details.rerunId && !(await getExperiment(db, details.rerunId)).finished))
      return { kind: 'wait' };

    if (kind === 'REGRADE' || kind === 'AUDIT') {
      const scores = await toJudge(
        db,
        amendment,
        { task: { in: details.tasks?.map(({ name }) => name) } },
        JUDGED_AT_ONCE,
      );
      const spec = specAt(experiment, revision);
      const jobs = scores.flatMap(({ attemptId, trial }) =>
        attemptId ? { attemptId, inImage: isGradedInImage(refTo(spec, trial.task)) } : [],
      );
      if (jobs.length > 0) return { kind: 'judge', revision, regrade: kind === 'REGRADE', jobs };
    }
    if (kind === 'INTERVENTION') await recordIntervention(db, experiment, amendment);
    if (kind === 'VOID') await voidTrials(db, amendment);
    if (kind === 'RERUN') await adoptRerun(db, amendment);
    await finishRevision(db, amendment);
    return { kind: 'again' };
  });
}

/** The first report stands. No audit can see an operator's intervention, so that finding is carried over. */
export function recordRejudgement(
  ledger: Ledger,
  key: JudgementKey,
  graded: GradedAttempt | null,
  analysis: Analysis,
): Promise<void> {
  const { attemptId, revision } = key;
  return withQueue(ledger, async (db) => {
    const before = await db.score.findFirst({
      where: { attemptId, revision: revision - 1, trial: { replaces: null, scores: { none: { revision } } } },
    });
    if (!before) return;
    const recorded = (await analysisOf(db, attemptId, before.auditedIn)).findings.filter(
      ({ code }: Finding) => code === 'OPERATOR_INTERVENTION',
    );
    await rescore(db, before, key, graded, { ...analysis, findings: [...analysis.findings, ...recorded] });
  });
}
