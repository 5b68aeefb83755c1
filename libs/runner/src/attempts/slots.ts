export interface Ticket {
  /** Lower goes first, among those that wait. */
  rank: number;
  /** Whether it may run beside the jobs that hold slots now. Without it, the job runs alone. */
  canShare?: () => boolean;
  /** The job keeps its place in line, but takes no slot until this is done. */
  ready?: Promise<unknown>;
  /** Leaves the line. */
  signal?: AbortSignal;
}

interface Waiter {
  ticket: Ticket;
  isReady: boolean;
  start: () => void;
}

/** The line for a node's slots. Only its head may start, so no job is passed over for ever. */
export class Slots {
  private readonly line: Waiter[] = [];
  private readonly holders = new Set<Ticket>();

  /** Call `review` when a count that is a function has risen. */
  constructor(private readonly count: number | (() => number)) {}

  /** How many jobs hold slots now. */
  get busy(): number {
    return this.holders.size;
  }

  /** Runs the job in its turn. Null if the ticket's signal aborted first. */
  async run<T>(ticket: Ticket, job: () => Promise<T>): Promise<T | null> {
    try {
      return (await this.take(ticket)) ? await job() : null;
    } finally {
      this.holders.delete(ticket);
      this.review();
    }
  }

  /** Looks at the line again, as when what `canShare` depends on has changed. */
  review(): void {
    for (let head = this.line[0]; head?.isReady && this.hasRoomFor(head.ticket); head = this.line[0]) {
      this.line.shift();
      this.holders.add(head.ticket);
      head.start();
    }
  }

  private hasRoomFor(ticket: Ticket): boolean {
    if (this.holders.size === 0) return true;
    const allShare = [...this.holders].every(({ canShare }) => canShare);
    const count = typeof this.count === 'number' ? this.count : this.count();
    return this.holders.size < count && allShare && (ticket.canShare?.() ?? false);
  }

  private async take(ticket: Ticket): Promise<boolean> {
    const { ready, signal } = ticket;
    const waiter: Waiter = { ticket, isReady: false, start: () => undefined };
    let leave = (): void => undefined;
    const turn = new Promise<boolean>((resolve) => {
      waiter.start = (): void => resolve(true);
      leave = (): void => resolve(false);
    });
    signal?.addEventListener('abort', leave);
    this.line.splice(this.line.findLastIndex((other) => other.ticket.rank <= ticket.rank) + 1, 0, waiter);
    try {
      await ready;
      if (signal?.aborted) return false;
      waiter.isReady = true;
      this.review();
      return await turn;
    } finally {
      signal?.removeEventListener('abort', leave);
      if (this.line.includes(waiter)) this.line.splice(this.line.indexOf(waiter), 1);
    }
  }
}

/** Runs a job beside any others, once no job that must be alone runs or waits ahead of it. */
export function runShared<T>(slots: Slots, job: () => Promise<T>): Promise<T> {
  return slots.run({ rank: 0, canShare: () => true }, job) as Promise<T>;
}
