// What a read-only token is not shown: hidden tests, references, and whatever may quote them.

import { withhold } from '#libs/analysis/audit';
import { withheldClaim, withheldOpinion } from '#libs/analysis/review';
import {
  ARTIFACT,
  type ArtifactRef,
  type AttemptResult,
  type CheckResult,
  mapChecks,
  type TrialResult,
  withoutFailures,
} from '#libs/core/protocol';
import type { Db } from './database.js';
import type { ExperimentRecord } from './experiments.js';

export const HIDDEN = 'Withheld from a read-only token, since it may quote hidden tests.';

/** A saved container holds what the verifiers of earlier steps left. */
const VERIFIERS_TRACES: string[] = [ARTIFACT.verdict, ARTIFACT.container, ARTIFACT.containerFiles];

/** Those whose agent came upon hidden content, by the audit of any revision, also that of a trial which reuses them. */
export async function findExposedAttempts(db: Db, ids: string[]): Promise<Set<string>> {
  const rows: { id: string }[] = await db.$queryRaw`
    SELECT a.id FROM "Attempt" a WHERE a.id = ANY(${ids}) AND EXISTS (
      SELECT FROM "Attempt" same JOIN "Finding" f ON f."attemptId" = same.id AND f.code = 'ANSWER_KEY_SEEN'
      WHERE COALESCE(a."copyOf", a.id) IN (same.id, same."copyOf"))`;
  return new Set(rows.map(({ id }) => id));
}

function withoutWords({ reason, tests, ...check }: CheckResult): CheckResult {
  return { ...check, reason: reason && HIDDEN, ...(tests && { tests: withoutFailures(tests) }) };
}

/** Until it is graded, nobody knows whether it had a round of feedback. */
function mayHaveSeenOutput({ feedbackOutput, rounds }: AttemptResult): boolean {
  return feedbackOutput && (rounds.length === 0 || rounds.some(({ feedback }) => feedback));
}

/** An agent that was shown hidden output may repeat it in all that it says or writes, and others may quote that. */
function withoutAgentsWords(attempt: AttemptResult): AttemptResult {
  const { ending, cause, ignoredFiles, findings, packet, reviews } = attempt;
  return {
    ...mapChecks(attempt, withoutWords),
    cause: ending === 'ENGINE_FAULT' ? cause && HIDDEN : cause,
    ignoredFiles: ignoredFiles.length > 0 ? [HIDDEN] : [],
    findings: findings.map((finding) => withhold(finding, HIDDEN)),
    packet: packet && {
      ...packet,
      checks: packet.checks.map((check) => ({ ...check, reason: check.reason && HIDDEN })),
      claims: packet.claims.map((claim) => withheldClaim(claim, HIDDEN)),
    },
    reviews: reviews.map((review) => ({ ...review, ...withheldOpinion(review, HIDDEN) })),
  };
}

/** Only the output of checks lies in folders. */
function isOpen({ name }: ArtifactRef, checks: CheckResult[]): boolean {
  if (!name.includes('/')) return !VERIFIERS_TRACES.includes(name) && !name.startsWith('verifier');
  return checks.some((check) => check.visible && name.replace(/\/[^/]*$/, '') === `checks/${check.name}`);
}

function attemptWithoutHidden(whole: AttemptResult, isExposed: boolean): AttemptResult {
  const wasShown = mayHaveSeenOutput(whole);
  const attempt = wasShown ? withoutAgentsWords(whole) : whole;
  const { checks, measurements, artifacts, packet, reviews } = attempt;
  // Until it is audited, nobody knows whether the agent came upon the hidden tests.
  const isClean = !isExposed && !wasShown && measurements;
  const shown = <Part extends object>(part: Part): Part => (isClean ? part : { ...part, artifacts: [] });
  const shownCheck = (check: CheckResult): CheckResult => {
    if (!check.visible) return withoutWords(check);
    return isClean || !check.tests ? check : { ...check, tests: withoutFailures(check.tests) };
  };
  return shown({
    ...mapChecks(attempt, shownCheck),
    artifacts: artifacts.filter((artifact) => isOpen(artifact, checks)),
    packet: packet && shown(packet),
    reviews: reviews.map(shown),
  });
}

export function removeHiddenMaterial(
  trial: TrialResult,
  { spec, reviewOf }: ExperimentRecord,
  exposed: Set<string>,
): TrialResult {
  const { agent, attempts, status, statusReason } = trial;
  // A reviewer may have been given a reference, to calibrate it.
  const holdsReference = reviewOf !== null || spec.agents[agent]?.kind === 'reference';
  const quotesChecks =
    statusReason?.startsWith('Preflight') ||
    attempts.some(({ grade }) => grade === 'ERROR') ||
    (status === 'ERRORED' && attempts.some(mayHaveSeenOutput));
  return {
    ...trial,
    statusReason: quotesChecks ? statusReason && HIDDEN : statusReason,
    attempts: attempts.map((attempt) =>
      attemptWithoutHidden(attempt, holdsReference || exposed.has(attempt.id)),
    ),
  };
}
