// Each request of a wire record repeats the history, so a long one takes seconds to read. Its readable turns are
// kept beside it, in parts. They are derived, and are made again if they are missing or damaged.

import { hash } from 'node:crypto';
import { text } from 'node:stream/consumers';
import type { ArtifactRef, FileWrite, ReadableTurn, TurnOutline } from '#libs/core/protocol';
import { expectDamage } from './damage.js';
import { type ArtifactStore, transcriptKey } from './store.js';

export const TURNS_IN_A_PART = 20;
/** A smaller record is read about as quickly as its parts. */
const LEAST_RECORD_BYTES = 256 * 1024;

export interface TranscriptPart {
  turns: ReadableTurn[];
  /** These two are of the whole transcript, in its first part. They are empty in the others. */
  outline: TurnOutline[];
  writes: FileWrite[];
}

export function splitTranscript(turns: ReadableTurn[], writes: FileWrite[]): TranscriptPart[] {
  const outline = turns.map(({ number, kind, compacted, contextTokens }) => ({
    number,
    kind,
    compacted,
    contextTokens,
  }));
  return Array.from({ length: Math.ceil(turns.length / TURNS_IN_A_PART) || 1 }, (_, index) => ({
    turns: turns.slice(index * TURNS_IN_A_PART, (index + 1) * TURNS_IN_A_PART),
    outline: index === 0 ? outline : [],
    writes: index === 0 ? writes : [],
  }));
}

export function isKeptInParts(wire: ArtifactRef): boolean {
  return wire.bytes >= LEAST_RECORD_BYTES;
}

/** The first part goes last, so that whoever finds it finds them all. */
export async function saveTranscript(
  store: ArtifactStore,
  wire: ArtifactRef,
  parts: TranscriptPart[],
): Promise<void> {
  for (const [index, part] of [...parts.entries()].reverse()) {
    const json = JSON.stringify(part);
    // Its key has only the record's checksum.
    await store.putBytes(transcriptKey(wire, index), Buffer.from(`${hash('sha256', json)}\n${json}`));
  }
}

/** Null if it is not kept, or not whole. */
export async function findTranscriptPart(
  store: ArtifactStore,
  wire: ArtifactRef,
  index: number,
): Promise<TranscriptPart | null> {
  if (!isKeptInParts(wire)) return null;
  const stored = await text(store.read(transcriptKey(wire, index), 'transcript')).catch(expectDamage);
  const [checksum, json = ''] = typeof stored === 'string' ? stored.split('\n') : [];
  return hash('sha256', json) === checksum ? (JSON.parse(json) as TranscriptPart) : null;
}
