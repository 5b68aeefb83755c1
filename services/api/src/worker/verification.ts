import { ArtifactStore, expectDamage } from '#libs/store/artifacts';
import { statusOf } from '#libs/analysis/audit';
import { sumOf } from '#libs/core/collections';
import { readTranscript, usageOf } from '#libs/engines/gateway';
import { decideGrade } from '#libs/tasks/grading';
import { artifactsOf, type ExperimentRecord, type ExperimentView, type Ledger } from '#libs/store/ledger';
import {
  ARTIFACT,
  type ArtifactRef,
  type AttemptResult,
  type TrialResult,
  type TrialStatus,
} from '#libs/core/protocol';
import { hashOf } from '#libs/core/spec';
import { countByStatus } from '#libs/analysis/stats';
import { readTrialPage, revisionOf } from '../experiments/trial-pages.js';
import type { Verification, VerificationArgs } from '../schema/verification.js';

/** From the checks, the ending and the findings. A trial with no grade has no score, unless it was imported. */
function recomputeStatus(
  { id, status, attempts }: TrialResult,
  experiment: ExperimentRecord,
  revision: number,
): TrialStatus {
  const last = experiment.amendments.findLast(
    (made) =>
      made.revision <= revision &&
      ['VOID', 'RERUN', 'FINISH'].includes(made.kind) &&
      made.trialIds.includes(id),
  );
  if (last?.kind === 'VOID') return 'INVALID';
  const { ending, grade, checks, findings } = attempts.find(({ scored }) => scored) ?? {};
  if (ending && grade && checks && findings)
    return statusOf(
      ending,
      grade === 'ERROR' ? grade : decideGrade(checks),
      findings,
      experiment.spec.onLimit,
    );
  return experiment.importedFrom === null && ['ACCEPTED', 'REJECTED', 'INVALID'].includes(status)
    ? 'ERRORED'
    : status;
}

/** Only a pass earns all the credit, and a share follows from its counts. */
function isCreditSound({ grade, testCredit }: AttemptResult): boolean {
  if (!testCredit) return true;
  const { share, toFix, fixed, broken } = testCredit;
  if (share === 1 && grade !== 'PASS') return false;
  return !toFix || Math.abs(share - Math.max(0, (fixed ?? 0) - (broken ?? 0)) / toFix) < 1e-9;
}

/** Checks the ledger against the artifact store, and against itself. */
export async function verifyPage(
  ledger: Ledger,
  store: ArtifactStore,
  experiment: ExperimentView,
  query: VerificationArgs,
): Promise<Verification> {
  const { nodes: trials, pageInfo } = await readTrialPage(ledger, experiment, query);
  const problems =
    query.after || hashOf(experiment.storedSpec) === experiment.specHash
      ? []
      : ['The spec does not match its hash.'];
  const statuses: TrialStatus[] = [];
  const checked: ArtifactRef[] = [];
  const ids = trials.flatMap(({ attempts }) => attempts.map(({ id }) => id));
  const stored = new Map(
    await Promise.all(ids.map(async (id) => [id, await artifactsOf(ledger, id)] as const)),
  );
  for (const trial of trials) {
    const status = recomputeStatus(trial, experiment, revisionOf(experiment, query.revision));
    statuses.push(status);
    if (status !== trial.status)
      problems.push(`${trial.id}: it is stored as ${trial.status}, and works out as ${status}`);
    for (const attempt of trial.attempts) {
      if (!isCreditSound(attempt))
        problems.push(`${trial.id}: the credit of attempt ${attempt.id} does not follow from its tests`);
      const artifacts = stored.get(attempt.id) ?? [];
      const ofReviews = [attempt.packet ?? [], attempt.reviews].flat().flatMap((part) => part.artifacts);
      for (const artifact of [...artifacts, ...ofReviews]) {
        const isOwn = artifacts.includes(artifact);
        const problem =
          (await findDamage(store, artifact)) ?? (isOwn && (await findMiscount(store, attempt, artifact)));
        if (problem) problems.push(`${trial.id}: ${artifact.name} of attempt ${attempt.id} ${problem}`);
        checked.push(artifact);
      }
    }
  }
  const counts = countByStatus(statuses.map((status) => ({ status, trials: 1 })));
  return {
    artifacts: checked.length,
    bytes: sumOf(checked, ({ bytes }) => bytes),
    counts,
    problems,
    pageInfo,
  };
}

async function findDamage(store: ArtifactStore, artifact: ArtifactRef): Promise<string | null> {
  let bytes = 0;
  try {
    for await (const chunk of store.open([artifact], artifact.name) as AsyncIterable<Buffer>)
      bytes += chunk.length;
  } catch (error) {
    return expectDamage(error).problem;
  }
  return bytes === artifact.bytes ? null : `has ${bytes} bytes, not ${artifact.bytes}`;
}

async function findMiscount(
  store: ArtifactStore,
  attempt: AttemptResult,
  artifact: ArtifactRef,
): Promise<string | null> {
  if (artifact.name !== ARTIFACT.wire || attempt.grade === null) return null;
  const usage = usageOf((await readTranscript(store.open([artifact], artifact.name))).exchanges);
  const wrong = (['turns', 'promptTokens', 'completionTokens'] as const).find(
    (name) => usage[name] !== attempt[name],
  );
  return wrong ? `gives ${usage[wrong]} ${wrong}, and the ledger has ${attempt[wrong]}` : null;
}
