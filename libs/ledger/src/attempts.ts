import { statusOf } from '#libs/audit';
import type { ArtifactRef, AttemptOrder, Finding, GradedAttempt } from '#libs/protocol';
import { entryOf } from '#libs/spec';
import { type Db, FIRST_REVISION, type Ledger, storable, withQueue } from './database.js';
import { getExperiment } from './experiments.js';
import type { AttemptEnd } from './generated/client.js';
import { closeTrials, hasOpenTrials } from './queue.js';

const EVIDENCE = 0;

export interface AttemptRecord {
  node: string;
  order: AttemptOrder;
  end: AttemptEnd | null;
  evidence: ArtifactRef[];
}

export async function findAttempt(db: Db, id: string): Promise<AttemptRecord | null> {
  const attempt = await db.attempt.findUnique({
    where: { id },
    include: { trial: true, end: true, artifacts: { where: { revision: EVIDENCE } } },
  });
  if (!attempt) return null;
  const { trial, end } = attempt;
  const { spec, state } = await getExperiment(db, trial.experimentId);
  const hash = spec.tasks.find(({ name }) => name === trial.task)?.hash;
  const task = await db.taskVersion.findUniqueOrThrow({ where: { hash } });
  const { promptSuffix } = entryOf(spec.variants, trial.variant);
  const order: AttemptOrder = {
    attemptId: id,
    trialId: trial.id,
    rank: trial.ordinal,
    wanted: end === null && state === 'RUNNING',
    taskHash: task.hash,
    prompt: promptSuffix ? `${task.prompt.trimEnd()}\n\n${promptSuffix}\n` : task.prompt,
    model: entryOf(spec.models, trial.model),
    agent: entryOf(spec.agents, trial.agent),
    limits: spec.limits,
  };
  return { node: attempt.node, order, end, evidence: attempt.artifacts };
}

/** The last look at pause and cancel, just before the agent starts. True if it may. */
export function admitAttempt(ledger: Ledger, attemptId: string): Promise<boolean> {
  return withQueue(ledger, async (db) => {
    const { trial } = await db.attempt.findUniqueOrThrow({
      where: { id: attemptId },
      include: { trial: true },
    });
    if ((await getExperiment(db, trial.experimentId)).state !== 'RUNNING') return false;
    await db.attemptStart.createMany({ data: { attemptId }, skipDuplicates: true });
    await db.openTrial.updateMany({ where: { trialId: trial.id }, data: { started: true } });
    return true;
  });
}

async function linkArtifacts(
  db: Db,
  attemptId: string,
  revision: number,
  artifacts: ArtifactRef[],
): Promise<void> {
  await db.artifact.createMany({ data: artifacts.map((artifact) => ({ ...artifact, attemptId, revision })) });
}

/** Links an attempt's stored evidence to it. Null says that its node has lost it. The first report stands. */
export function recordDelivery(
  ledger: Ledger,
  attemptId: string,
  artifacts: ArtifactRef[] | null,
): Promise<void> {
  return ledger.$transaction(async (db) => {
    const { count } = await db.delivery.createMany({
      data: { attemptId, lost: !artifacts },
      skipDuplicates: true,
    });
    if (count > 0 && artifacts) await linkArtifacts(db, attemptId, EVIDENCE, artifacts);
  });
}

/** Those of a node's spooled attempts that it may forget: delivered, or withdrawn from a closed trial. */
export async function deliveredAmong(db: Db, attemptIds: string[]): Promise<string[]> {
  const rows = await db.attempt.findMany({
    where: {
      id: { in: attemptIds },
      OR: [{ delivery: { isNot: null } }, { start: null, end: null, trial: { open: null } }],
    },
    select: { id: true },
  });
  return rows.map(({ id }) => id);
}

export interface Judgement extends GradedAttempt {
  findings: Finding[];
}

/** Scores an attempt's trial. The first report stands. */
export function recordScore(ledger: Ledger, attemptId: string, judgement: Judgement): Promise<void> {
  const { grading, findings, artifacts } = storable(judgement);
  return withQueue(ledger, async (db) => {
    const { ending, attempt } = await db.attemptEnd.findUniqueOrThrow({
      where: { attemptId },
      include: { attempt: true },
    });
    const { trialId } = attempt;
    if (!(await hasOpenTrials(db, { trialId }))) return;
    const key = { attemptId, revision: FIRST_REVISION };
    const json = {
      checks: grading.checks.map((check) => ({ ...check })),
      protectedEdits: grading.protectedEdits.map((edit) => ({ ...edit })),
    };
    await db.grading.create({ data: { ...key, ...grading, ...json } });
    await db.finding.createMany({ data: findings.map((finding) => ({ ...key, ...finding })) });
    await linkArtifacts(db, attemptId, FIRST_REVISION, artifacts);
    const status = statusOf(ending, grading.grade, findings);
    await closeTrials(db, { trialId }, { status, attemptId, reason: grading.cause });
  });
}
