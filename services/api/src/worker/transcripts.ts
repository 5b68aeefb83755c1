import { LRUCache } from 'lru-cache';
import { listFileWrites } from '#libs/analysis/audit';
import { toReadableTurns } from '#libs/analysis/wire';
import type { ArtifactRef, ReadableTurn } from '#libs/core/protocol';
import { readTranscript } from '#libs/engines/gateway';
import {
  artifactKey,
  type ArtifactStore,
  findTranscriptPart,
  isKeptInParts,
  saveTranscript,
  splitTranscript,
  type TranscriptPart,
  TURNS_IN_A_PART,
} from '#libs/store/artifacts';

const RECORDS_REMEMBERED = 4;

export interface TurnsQuery {
  wire: ArtifactRef;
  first: number;
  /** A turn's number. */
  after: number;
}

/** Reads the readable turns of wire records, and keeps those of a long record for the next time. */
export class Transcripts {
  private readonly made = new LRUCache<string, TranscriptPart[], ArtifactRef>({
    max: RECORDS_REMEMBERED,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }): Promise<TranscriptPart[]> => this.make(context),
  });

  constructor(private readonly store: ArtifactStore) {}

  async page({ wire, first, after }: TurnsQuery): Promise<TranscriptPart> {
    const head = await this.part(wire, 0);
    const { outline, writes } = head;
    const start = outline.findLastIndex(({ number }) => number <= after) + 1;
    const end = Math.min(outline.length, start + first);
    const turns: ReadableTurn[] = [];
    for (let index = Math.floor(start / TURNS_IN_A_PART); index * TURNS_IN_A_PART < end; index++)
      turns.push(...(index === 0 ? head : await this.part(wire, index)).turns);
    return { outline, writes, turns: turns.filter(({ number }) => number > after).slice(0, first) };
  }

  private async part(wire: ArtifactRef, index: number): Promise<TranscriptPart> {
    const key = artifactKey(wire);
    const kept = this.made.has(key) ? null : await findTranscriptPart(this.store, wire, index);
    return kept ?? ((await this.made.forceFetch(key, { context: wire }))[index] as TranscriptPart);
  }

  private async make(wire: ArtifactRef): Promise<TranscriptPart[]> {
    const { turns } = await readTranscript(this.store.open([wire], wire.name));
    const parts = splitTranscript(toReadableTurns(turns), listFileWrites(turns));
    // A store that is full can still be read.
    if (isKeptInParts(wire)) await saveTranscript(this.store, wire, parts).catch(() => undefined);
    return parts;
  }
}
