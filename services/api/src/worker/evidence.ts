import type { ArtifactStore } from '#libs/store/artifacts';
import { readTranscript } from '#libs/engines/gateway';
import { ARTIFACT, type AttemptResult } from '#libs/core/protocol';
import type { Evidence } from '#libs/reports/report';
import { messageOf } from '#libs/host/system';

const MAX_TEXT_BYTES = 1024 ** 2;

/** It reads to the end, since only that shows whether the start is sound. */
async function startOf(content: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of content) {
    if (bytes <= MAX_TEXT_BYTES) chunks.push(chunk);
    bytes += chunk.length;
  }
  const start = Buffer.concat(chunks);
  return start.length < bytes ? `${start.toString()}\n[… the rest is not shown …]` : start.toString();
}

/** A damaged artifact costs a report one transcript, and says so. */
export async function readEvidence(
  store: ArtifactStore,
  { artifacts }: AttemptResult,
): Promise<Evidence | string> {
  try {
    return {
      turns: (await readTranscript(store.open(artifacts, ARTIFACT.wire))).turns,
      diff: await startOf(store.open(artifacts, ARTIFACT.diff)),
      stderr: await startOf(store.open(artifacts, ARTIFACT.stderr)),
    };
  } catch (error) {
    return `Its artifacts could not be read: ${messageOf(error)}`;
  }
}
