import { statusOf } from '#libs/audit';
import type { ArtifactRef, AttemptOrder, Finding, GradedAttempt } from '#libs/protocol';
import { entryOf, modelOn } from '#libs/spec';
import { type Db, FIRST_REVISION, type Ledger, storable, withQueue } from './database.js';
import { getExperiment } from './experiments.js';
import { recordBegun } from './fence.js';
import type { AttemptEnd } from './generated/client.js';
import { findNode } from './nodes.js';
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
    include: { trial: { include: { open: true } }, end: true, artifacts: { where: { revision: EVIDENCE } } },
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
    wanted: end === null && state === 'RUNNING' && trial.open?.attemptId === id,
    taskHash: task.hash,
    prompt: promptSuffix ? `${task.prompt.trimEnd()}\n\n${promptSuffix}\n` : task.prompt,
    model: modelOn(spec, trial.model, attempt.node),
    agent: entryOf(spec.agents, trial.agent),
    limits: spec.limits,
  };
  return { node: attempt.node, order, end, evidence: attempt.artifacts };
}

/** The last look at the ledger, just before the agent starts. True if it may. */
export function admitAttempt(ledger: Ledger, attemptId: string): Promise<boolean> {
  return withQueue(ledger, async (db) => {
    const attempt = await findAttempt(db, attemptId);
    if (!attempt?.order.wanted || (await findNode(db, attempt.node))?.drained) return false;
    return recordBegun(db, attemptId);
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
  return withQueue(ledger, async (db) => {
    // The trial may have been taken from the node since the upload.
    await recordBegun(db, attemptId);
    const { count } = await db.delivery.createMany({
      data: { attemptId, lost: !artifacts },
      skipDuplicates: true,
    });
    if (count > 0 && artifacts) await linkArtifacts(db, attemptId, EVIDENCE, artifacts);
  });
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
    if (!(await hasOpenTrials(db, { trialId, attemptId }))) return;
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
