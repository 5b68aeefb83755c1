import { statusOf } from '#libs/analysis/audit';
import {
  type Analysis,
  type ArtifactRef,
  type GradedAttempt,
  type Grading,
  gradingSchema,
  splitTestResults,
} from '#libs/core/protocol';
import { batched } from './batched.js';
import { type Db, EVIDENCE, FIRST_REVISION, type Ledger, toStorable, withQueue } from './database.js';
import { getExperiment } from './experiments.js';
import { recordBegun } from './fence.js';
import { closeTrials, hasOpenTrials, UNCLAIMED } from './queue.js';

export interface JudgementKey {
  attemptId: string;
  revision: number;
}

async function linkArtifacts(db: Db, key: JudgementKey, artifacts: ArtifactRef[]): Promise<void> {
  await db.artifact.createMany({ data: toStorable(artifacts).map((artifact) => ({ ...artifact, ...key })) });
}

/** Of every revision, and also those that are withheld. */
export const artifactsOf: (db: Db, attemptId: string) => Promise<ArtifactRef[]> = batched(
  (db, ids) =>
    db.artifact.findMany({
      where: { attemptId: { in: ids } },
      orderBy: [{ revision: 'asc' }, { name: 'asc' }],
    }),
  ({ attemptId }) => attemptId,
);

export async function insertGrading(
  db: Db,
  key: JudgementKey,
  { grading, artifacts }: GradedAttempt,
): Promise<void> {
  const { bare, results } = toStorable(splitTestResults(grading));
  await db.grading.create({
    data: {
      ...bare,
      ...key,
      rewards: bare.rewards ?? undefined,
      tests: bare.tests ?? undefined,
      testCredit: bare.testCredit ?? undefined,
    },
  });
  if (results.length > 0) await db.testResults.create({ data: { ...key, results } });
  await linkArtifacts(db, key, artifacts);
}

/** An attempt that was analysed as a fault may be graded after all, and then gains findings. */
export async function insertAnalysis(db: Db, key: JudgementKey, analysis: Analysis): Promise<void> {
  const { findings, measurements, traits } = toStorable(analysis);
  await db.analysis.createMany({
    data: { ...key, measurements, traits },
    skipDuplicates: true,
  });
  await db.finding.createMany({
    data: findings.map((finding) => ({ ...finding, ...key })),
    skipDuplicates: true,
  });
}

export async function readLatestGrading(db: Db, attemptId: string): Promise<Grading> {
  return gradingSchema.parse(
    await db.grading.findFirstOrThrow({ where: { attemptId }, orderBy: { revision: 'desc' } }),
  );
}

/** Links an attempt's stored evidence to it. Null says that its node has lost it. The first report stands. */
export function recordDelivery(
  ledger: Ledger,
  attemptId: string,
  artifacts: ArtifactRef[] | null,
  analysis: Analysis | null,
): Promise<void> {
  return withQueue(ledger, async (db) => {
    // The node deletes its copy on the strength of this commit, whatever the server's usual choice is.
    await db.$executeRaw`SELECT set_config('synchronous_commit', 'local', true) WHERE current_setting('synchronous_commit') = 'off'`;
    // The trial may have been taken from the node since the upload.
    await recordBegun(db, attemptId);
    const { count } = await db.delivery.createMany({
      data: { attemptId, lost: !artifacts },
      skipDuplicates: true,
    });
    if (count > 0 && artifacts) await linkArtifacts(db, { attemptId, revision: EVIDENCE }, artifacts);
    if (count > 0 && analysis) await insertAnalysis(db, { attemptId, revision: FIRST_REVISION }, analysis);
  });
}

/** This earlier attempt does not count after all, so the trial that reuses it looks for another, or runs. */
async function dropCopy(db: Db, trialId: string, attemptId: string): Promise<void> {
  await db.supersession.create({ data: { attemptId } });
  await db.openTrial.update({ where: { trialId }, data: { ...UNCLAIMED, reuseHold: 'SOURCE' } });
}

/** Scores an attempt's trial. The first report stands. */
export function recordScore(
  ledger: Ledger,
  attemptId: string,
  graded: GradedAttempt,
  analysis: Analysis,
): Promise<void> {
  return withQueue(ledger, async (db) => {
    const { ending, attempt } = await db.attemptEnd.findUniqueOrThrow({
      where: { attemptId },
      include: { attempt: { include: { trial: true } } },
    });
    const { trialId, trial } = attempt;
    if (!(await hasOpenTrials(db, { trialId, attemptId }))) return;
    const key = { attemptId, revision: FIRST_REVISION };
    await insertGrading(db, key, graded);
    await insertAnalysis(db, key, analysis);
    const { spec } = await getExperiment(db, trial.experimentId);
    const status = statusOf(ending, graded.grading.grade, analysis.findings, spec.onLimit);
    if (status !== 'INVALID' || attempt.copyOf === null)
      return closeTrials(db, { trialId }, { status, attemptId, reason: graded.grading.cause });
    await dropCopy(db, trialId, attemptId);
  });
}

/** The attempt cannot be graded or audited, since its evidence is damaged. The first report stands. */
export function recordDamage(ledger: Ledger, attemptId: string, reason: string): Promise<void> {
  return withQueue(ledger, async (db) => {
    const { trialId, copyOf } = await db.attempt.findUniqueOrThrow({ where: { id: attemptId } });
    if (!(await hasOpenTrials(db, { trialId, attemptId }))) return;
    await (copyOf === null
      ? closeTrials(db, { trialId }, { status: 'ERRORED', attemptId, reason })
      : dropCopy(db, trialId, attemptId));
  });
}
