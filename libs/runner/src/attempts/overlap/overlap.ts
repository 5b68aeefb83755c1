import { range } from 'd3-array';
import { LRUCache } from 'lru-cache';
import { type Ending, isStretched, type OverlapRecord } from '#libs/core/protocol';
import type { Logger } from '#libs/host/system';
import { QuietDecodes } from './decoding.js';
import { Suspects } from './faults.js';
import { Governor } from './governor.js';
import { Seat, type Table } from './seat.js';
import { Turns } from './turns.js';

/** With this share of an attempt's time beyond comparison, it is worth running one attempt alone. */
const MOST_UNCOMPARED_SHARE = 0.25;

/** The attempts that take turns at a node's engine, and how many of them may run at once. */
export class Overlap {
  private readonly governor: Governor;
  private readonly table: Table = {
    seats: new Set(),
    turns: new Turns(),
    suspects: new Suspects(),
    quietDecodes: new QuietDecodes(),
  };
  private readonly faultedTrials = new LRUCache<string, true>({ max: 1000 });
  private loadId: string | undefined;
  /** For each load, one attempt at most runs alone to show how fast the model decodes undisturbed. */
  private baseline: 'unneeded' | 'wanted' | 'taken' = 'unneeded';

  constructor(
    private readonly most: number,
    private readonly log: Logger,
  ) {
    this.governor = new Governor(most);
  }

  get limit(): number {
    return this.baseline === 'wanted' ? 1 : this.governor.limit;
  }

  /** A retry after a fault does, so that the fault cannot end others again, and is surely its own if it recurs. */
  mustRunAlone(trialId: string): boolean {
    return this.faultedTrials.has(trialId);
  }

  /** The caller holds a slot, and has the seat leave. */
  seat(stop: AbortController): Seat {
    const { seats } = this.table;
    const taken = [...seats].map(({ index }) => index);
    const seat = new Seat(
      range(this.most).find((index) => !taken.includes(index)) as number,
      this.table,
      stop,
    );
    for (const each of seats.add(seat)) each.overlap = Math.max(each.overlap, seats.size);
    return seat;
  }

  noteLoad(loadId: string | undefined): void {
    if (loadId === undefined || loadId === this.loadId) return;
    this.loadId = loadId;
    this.table.quietDecodes = new QuietDecodes();
    this.baseline = 'unneeded';
  }

  noteEnd(trialId: string, seat: Seat, ending: Ending, record: OverlapRecord | null): void {
    const { governor } = this;
    const { limit } = governor;
    const isFault = seat.incident !== null || seat.isBystander || ending === 'ENGINE_FAULT';
    if (isFault) this.faultedTrials.set(trialId, true);
    const wereTooMany = seat.incident?.machine?.isOfMemory && seat.incident.culprit === null;
    if (wereTooMany || (record && isStretched(record))) governor.noteDisturbed(seat.overlap);
    else if (!isFault) governor.noteUndisturbed();
    if (governor.limit !== limit)
      this.log.info(`The node now overlaps ${governor.limit} of ${this.most} attempts`);

    const lacksBaseline = record && record.uncomparedDecodeMs > MOST_UNCOMPARED_SHARE * record.wallMs;
    if (this.baseline === 'unneeded' && lacksBaseline) this.baseline = 'wanted';
    else if (this.baseline === 'wanted' && seat.overlap === 1) this.baseline = 'taken';
  }
}
