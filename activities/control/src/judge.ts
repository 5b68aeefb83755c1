import { json } from 'node:stream/consumers';
import type { Readable } from 'node:stream';
import { artifactKey, type ArtifactStore } from '#libs/artifacts';
import { audit } from '#libs/audit';
import { readOutlines } from '#libs/gateway';
import { findAttempt, type Ledger } from '#libs/ledger';
import { ARTIFACT, type Changes, type Finding, type Grading } from '#libs/protocol';

/** Runs the audits over an attempt's stored evidence. */
export async function auditAttempt(
  ledger: Ledger,
  store: ArtifactStore,
  attemptId: string,
  grading: Grading,
): Promise<Finding[]> {
  const attempt = await findAttempt(ledger, attemptId);
  if (!attempt?.end) throw new Error(`The ledger has no end for attempt ${attemptId}`);
  const open = (name: string): Promise<Readable> => {
    const artifact = attempt.evidence.find((candidate) => candidate.name === name);
    if (!artifact) throw new Error(`Attempt ${attemptId} has no ${name}`);
    return store.get(artifactKey(artifact.sha256));
  };
  return audit({
    agent: attempt.order.agent,
    end: attempt.end,
    exchanges: await readOutlines(await open(ARTIFACT.wire)),
    changes: (await json(await open(ARTIFACT.changes))) as Changes,
    grading,
  });
}
