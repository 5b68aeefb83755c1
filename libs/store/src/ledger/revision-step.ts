import type { Analysis, GradedAttempt, GradingJob, RevisionStep } from '#libs/core/protocol';
import { decideRevisionStep, isGradedInImage } from '#libs/scheduling/steps';
import { type Db, type Ledger, withExperimentLock } from './database.js';
import { type AmendmentRecord, type ExperimentRecord, getExperiment, specAt } from './experiments.js';
import type { JudgementKey } from './judgements.js';
import {
  adoptRerun,
  adoptReview,
  finishRevision,
  listUnrevisedScores,
  readAnalysis,
  recordIntervention,
  rescore,
  voidTrials,
} from './rescoring.js';
import { invalidateTrials, SETUP_EVIDENCE } from './setup-faults.js';
import { findTaskRef } from './tasks.js';

const ANALYSED_AT_ONCE = 16;

async function listAnalysisJobs(
  db: Db,
  experiment: ExperimentRecord,
  amendment: AmendmentRecord,
): Promise<GradingJob[]> {
  const task = { in: amendment.details.tasks?.map(({ name }) => name) };
  const spec = specAt(experiment, amendment.revision);
  return (await listUnrevisedScores(db, amendment, { task }, ANALYSED_AT_ONCE)).flatMap(
    ({ attemptId, trial }) =>
      attemptId ? { attemptId, inImage: isGradedInImage(findTaskRef(spec, trial.task)) } : [],
  );
}

async function advance(db: Db, experimentId: string): Promise<RevisionStep> {
  const experiment = await getExperiment(db, experimentId);
  const reruns = await db.openExperiment.findMany({ where: { experiment: { rerunOf: experimentId } } });
  const decision = decideRevisionStep({
    isExperimentFinished: experiment.finished,
    amendments: experiment.amendments,
    openReruns: reruns.map((rerun) => rerun.experimentId),
  });
  if (!('amendment' in decision)) return decision;

  const { amendment } = decision;
  const { kind, revision } = amendment;
  const jobs = decision.kind === 'analyse' ? await listAnalysisJobs(db, experiment, amendment) : [];
  if (jobs.length > 0) return { kind: 'judge', revision, regrade: kind === 'REGRADE', jobs };
  if (kind === 'INTERVENTION') await recordIntervention(db, experiment, amendment);
  if (kind === 'VOID') await voidTrials(db, amendment);
  if (kind === 'SETUP') await invalidateTrials(db, amendment);
  if (kind === 'RERUN' || kind === 'FINISH') await adoptRerun(db, amendment);
  if (kind === 'REVIEW') await adoptReview(db, experiment, amendment);
  await finishRevision(db, amendment);
  return { kind: 'again' };
}

/** What an experiment's oldest unfinished amendment needs next. Safe to repeat. */
export function nextRevisionStep(ledger: Ledger, experimentId: string): Promise<RevisionStep> {
  return withExperimentLock(ledger, experimentId, (db) => advance(db, experimentId));
}

/** Makes the revisions that need no node, up to the first that does. The caller holds the experiment's lock. */
export async function makeLedgerRevisions(db: Db, experimentId: string): Promise<void> {
  while ((await advance(db, experimentId)).kind === 'again');
}

/**
 * The first report stands. No audit can see an operator's intervention or another trial, so those findings are carried
 * over. Without a new analysis, all of the last one is.
 */
export async function recordRejudgement(
  ledger: Ledger,
  key: JudgementKey,
  graded: GradedAttempt | null,
  analysis: Analysis | null,
): Promise<void> {
  const { attemptId, revision } = key;
  const where = {
    attemptId,
    revision: revision - 1,
    trial: { replaces: null, scores: { none: { revision } } },
  };
  const before = await ledger.score.findFirst({ where });
  if (!before) return;
  await withExperimentLock(ledger, before.experimentId, async (db) => {
    if ((await db.score.count({ where })) === 0) return;
    const last = await readAnalysis(db, attemptId, before.auditedIn);
    if (!analysis) return rescore(db, before, key, graded, last);
    const recorded = last.findings.filter(
      ({ code, evidence }) => code === 'OPERATOR_INTERVENTION' || evidence === SETUP_EVIDENCE,
    );
    await rescore(db, before, key, graded, { ...analysis, findings: [...analysis.findings, ...recorded] });
  });
}
