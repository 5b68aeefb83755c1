import { json, text } from 'node:stream/consumers';
import type { ArtifactStore } from '#libs/store/artifacts';
import { type AttemptRecord, isWithheld, type Ledger } from '#libs/store/ledger';
import { type Finding, type Opinion, REVIEW_ARTIFACT } from '#libs/core/protocol';
import { emptyOpinion, buildOpinion, packetKeySchema, withheldOpinion } from '#libs/analysis/review';
import type { Turn } from '#libs/analysis/wire';

/** What a reviewer's stored attempt comes to. `findings` are those of its wire record. */
export async function judgeReview(
  ledger: Ledger,
  store: ArtifactStore,
  { evidence, packetArtifacts, order, reviewer, end, task }: AttemptRecord,
  { turns, findings }: { turns: Turn[]; findings: Finding[] },
): Promise<Opinion> {
  const hasAnswer = evidence.some(({ name }) => name === REVIEW_ARTIFACT.answer);
  const answer = hasAnswer ? await text(store.open(evidence, REVIEW_ARTIFACT.answer)) : null;
  const key = packetKeySchema.parse(await json(store.open(packetArtifacts, REVIEW_ARTIFACT.key)));
  const invalid = findings.find(({ severity }) => severity === 'INVALID');
  const given = invalid
    ? emptyOpinion(`${invalid.code}: ${invalid.message}`)
    : buildOpinion({ reviewer, text: answer, turns, writesByTools: order.agent.kind !== 'command' }, key);
  const opinion = { ...given, error: given.error && [given.error, end?.cause].filter(Boolean).join(' ') };
  return (await isWithheld(ledger, task)) ? withheldOpinion(opinion) : opinion;
}
