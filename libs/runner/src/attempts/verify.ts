// A Harbor task's verifier runs where the agent did. The work is made safe first, so that a node's death does not lose it.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ARTIFACT, type AttemptEnd } from '#libs/core/protocol';
import type { TaskKind } from '#libs/core/spec';
import { bootId } from '#libs/host/system';
import { FullDiskError } from '#libs/runner/guard';
import type { LiveVerifier, SaveJob } from '#libs/tasks/formats';
import { captureEvidence, syncEvidence } from './capture.js';
import { verdict } from './ending.js';
import type { NodeParts } from './node-context.js';
import type { SpoolEntry } from './spool.js';
import { snapshotBytes } from './work.js';

export function isGraded({ ending }: AttemptEnd): boolean {
  return ending !== 'CANCELLED' && ending !== 'INTERRUPTED';
}

export function buildSaveJob(
  { provider }: NodeParts<'provider'>,
  entry: SpoolEntry,
  kind: TaskKind,
): SaveJob {
  return {
    provider,
    folder: join(entry.box, kind),
    copies: { before: entry.pristine, after: entry.workspace },
    maxCopyBytes: () => snapshotBytes(entry),
    artifactFile: (name) => entry.artifact(name),
  };
}

/** Work that has no verdict, and whose saved files cannot give one, must be done again. */
export function interruptIfUngradable(
  entry: SpoolEntry,
  end: AttemptEnd,
  unsaved: string | null,
  byShutdown: boolean = false,
): AttemptEnd {
  if (unsaved === null || existsSync(entry.artifact(ARTIFACT.verdict))) return end;
  const what = `The node ${byShutdown ? 'was shut down' : 'died'} before the verifier had ended`;
  const why = `the container could not be saved${entry.isSealed() ? '' : `: ${unsaved}`}`;
  return { ...end, ...verdict('INTERRUPTED', `${what}, and ${why}.`), byShutdown };
}

export async function closeEvidence(entry: SpoolEntry, end: AttemptEnd): Promise<AttemptEnd> {
  await syncEvidence(entry);
  await entry.write({ stage: 'captured', end, artifacts: await entry.describeArtifacts() });
  return end;
}

/** Without room, neither the saved files nor the verdict can be trusted. */
export async function verifyLive(
  { sandbox, guard, shutdown }: NodeParts<'sandbox' | 'guard' | 'shutdown'>,
  entry: SpoolEntry,
  verifier: LiveVerifier,
  end: AttemptEnd,
): Promise<AttemptEnd> {
  const saveAndVerify = async (): Promise<string | null> => {
    const unsaved = await verifier.save();
    await captureEvidence(sandbox, entry);
    await entry.write({ stage: 'verifying', end, unsaved });
    if (isGraded(end)) await verifier.run();
    return unsaved;
  };
  try {
    const unsaved = await guard.disk.withRoom(saveAndVerify);
    return await closeEvidence(entry, interruptIfUngradable(entry, end, unsaved, true));
  } catch (error) {
    if (!(error instanceof FullDiskError)) throw error;
    const spoiled = { ...end, ...verdict('INTERRUPTED', error.message) };
    await entry.untilSaved(() => entry.write({ stage: 'ended', end: spoiled, bootId: bootId() }), shutdown);
    return spoiled;
  }
}
