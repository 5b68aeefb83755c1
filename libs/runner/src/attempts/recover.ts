import { stat } from 'node:fs/promises';
import { readTranscriptFrom, usageOf } from '#libs/engines/gateway';
import { ARTIFACT, type AttemptEnd, UNMEASURED } from '#libs/core/protocol';
import { bootId } from '#libs/host/system';
import { findFormat } from '#libs/tasks/formats';
import { interruptIfBaseLost, readBoxNotes } from './box-notes.js';
import { endWithoutAgent, verdict } from './ending.js';
import type { NodeParts } from './node-context.js';
import type { SpoolEntry, SpoolState } from './spool.js';
import { buildSaveJob, closeEvidence, interruptIfUngradable } from './verify.js';

type Context = NodeParts<'sandbox' | 'provider'>;

async function resumeEnded(context: Context, entry: SpoolEntry, end: AttemptEnd): Promise<AttemptEnd> {
  const { kind } = await readBoxNotes(entry, context.sandbox);
  const unsaved = kind && (await findFormat({ kind }).resumeSaving?.(buildSaveJob(context, entry, kind)));
  return interruptIfBaseLost(context.sandbox, entry, interruptIfUngradable(entry, end, unsaved ?? null));
}

/** The end of an attempt that an earlier process of this node left in the spool. */
export async function recoverEnd(
  context: Context,
  entry: SpoolEntry,
  state: SpoolState | { stage: 'damaged' },
): Promise<AttemptEnd> {
  if (state.stage === 'damaged') {
    const damage = new Error("The attempt's record in the node's spool is damaged.");
    return endWithoutAgent('INTERRUPTED', damage, new Date().toISOString(), 'unknown');
  }
  if (state.stage === 'captured') return state.end;
  if (state.stage === 'verifying')
    return closeEvidence(entry, interruptIfUngradable(entry, state.end, state.unsaved));
  if (state.stage === 'ended') {
    if (state.bootId === bootId()) return resumeEnded(context, entry, state.end);
    return {
      ...state.end,
      ...verdict('INTERRUPTED', 'The machine went down before the workspace was safely on disk.'),
    };
  }
  const files = await Promise.all(Object.values(await entry.artifacts()).map((file) => stat(file)));
  const lastSignMs = Math.max(Date.parse(state.startedAt), ...files.map(({ mtimeMs }) => mtimeMs));
  return {
    ...verdict('INTERRUPTED', 'The node died during the attempt.'),
    ...UNMEASURED,
    sharedEngine: false,
    ...usageOf((await readTranscriptFrom(entry.artifact(ARTIFACT.wire))).exchanges),
    startedAt: state.startedAt,
    endedAt: new Date(lastSignMs).toISOString(),
    engineKind: state.engineKind,
    serving: state.serving,
  };
}
