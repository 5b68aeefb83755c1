import type { ArtifactRef } from '#libs/core/protocol';
import { errorCode, sha256OfFile } from '#libs/host/system';
import type { NodeParts } from './node-context.js';
import type { SpoolEntry } from './spool.js';

/**
 * Null if the spool no longer holds the attempt. A file that has changed since its capture is listed as it was, and is not
 * sent. So whoever asks the store for it is told that it is missing.
 */
export async function uploadEvidence(
  { api, log }: NodeParts<'api' | 'log'>,
  entry: SpoolEntry,
): Promise<ArtifactRef[] | null> {
  const state = await entry.read();
  if (state?.stage !== 'captured') return null;
  const artifacts = state.artifacts ?? (await entry.describeArtifacts());
  const sound: [ArtifactRef, string][] = [];
  for (const artifact of artifacts) {
    const file = entry.artifact(artifact.name);
    const found = await sha256OfFile(file).catch((error: unknown) => {
      if (!['ENOENT', 'EIO'].includes(errorCode(error) ?? '')) throw error;
    });
    if (found === artifact.sha256) sound.push([artifact, file]);
    else log.warn(`${file} is missing or damaged, and is not delivered`);
  }
  await api.store(sound);
  return artifacts;
}
