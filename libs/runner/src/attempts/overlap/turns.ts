import type { EngineTurn } from '#libs/engines/gateway';
import { Stopwatch } from '../stopwatch.js';

/** Once another attempt has waited this long, a turn takes new requests only while its first ones are in flight. */
const PATIENCE_MS = 5000;

/** One attempt's part in the turns. */
export class Taker {
  /** Runs while it has requests and the engine has none of them. That is when the attempt's clock stands still. */
  readonly queued = new Stopwatch();
  /** Runs while some of its requests are in flight and others wait for its next turn. */
  readonly heldBack = new Stopwatch();
  /** Each lets one waiting request go ahead. */
  readonly waiting = new Set<() => void>();
  waitingSinceMs = 0;
  stopWaiting: (() => void) | null = null;
}

interface Turn {
  taker: Taker;
  inFlight: number;
  /** Those in flight that the turn began with. */
  opening: number;
}

/**
 * Gives the engine to one attempt at a time, first come, first served. A turn lasts while any of that attempt's
 * requests is in flight, so its parallel requests reach the engine together.
 */
export class Turns {
  /** Each is called when a turn has begun or ended. */
  readonly listeners = new Set<() => void>();
  /** Whose turn it is, or was last. */
  lastHolder: Taker | null = null;
  private turn: Turn | null = null;
  private readonly line = new Set<Taker>();

  get holder(): Taker | null {
    return this.turn?.taker ?? null;
  }

  /** If the signal aborts first, it gives a turn that holds nothing. */
  take(taker: Taker, signal: AbortSignal): Promise<EngineTurn> {
    const unserved = { queuedMs: 0, afterOthers: false, release: (): void => undefined };
    if (signal.aborted) return Promise.resolve(unserved);
    if (this.holder === taker && this.mayJoin())
      return Promise.resolve({ ...unserved, release: this.hold(taker) });
    const beforeMs = taker.queued.ms;
    const measureWait = (): number => Math.round(taker.queued.ms - beforeMs);
    return new Promise((resolve) => {
      const proceed = (): void => {
        signal.removeEventListener('abort', giveUp);
        const afterOthers = this.lastHolder !== null && this.lastHolder !== taker;
        resolve({ queuedMs: measureWait(), afterOthers, release: this.hold(taker, true) });
      };
      const giveUp = (): void => {
        taker.waiting.delete(proceed);
        if (taker.waiting.size === 0) this.leaveLine(taker);
        resolve({ ...unserved, queuedMs: measureWait() });
      };
      signal.addEventListener('abort', giveUp, { once: true });
      taker.waiting.add(proceed);
      if (!this.turn) this.begin(taker);
      else if (this.holder === taker) taker.stopWaiting ??= taker.heldBack.start();
      else if (!this.line.has(taker)) this.enterLine(taker);
    });
  }

  /** If it is this attempt's turn, that lasts until the result is called. */
  hold(taker: Taker, isOpening: boolean = false): () => void {
    const { turn } = this;
    if (turn?.taker !== taker) return () => undefined;
    turn.inFlight++;
    turn.opening += Number(isOpening);
    return () => {
      turn.opening -= Number(isOpening);
      if (--turn.inFlight === 0 && this.turn === turn) this.pass(turn);
    };
  }

  /** The attempt has ended. */
  leave(taker: Taker): void {
    taker.waiting.clear();
    this.leaveLine(taker);
    if (this.turn?.taker === taker) this.pass(this.turn);
  }

  private mayJoin(): boolean {
    const [next] = this.line;
    return Boolean(this.turn?.opening) || !next || performance.now() - next.waitingSinceMs < PATIENCE_MS;
  }

  private enterLine(taker: Taker): void {
    taker.stopWaiting?.();
    taker.stopWaiting = taker.queued.start();
    taker.waitingSinceMs = performance.now();
    this.line.add(taker);
  }

  private leaveLine(taker: Taker): void {
    taker.stopWaiting?.();
    taker.stopWaiting = null;
    this.line.delete(taker);
  }

  private pass({ taker }: Turn): void {
    this.turn = null;
    if (taker.waiting.size > 0) this.enterLine(taker);
    const [next] = this.line;
    if (next) this.begin(next);
    else this.notify();
  }

  private begin(taker: Taker): void {
    this.leaveLine(taker);
    this.turn = { taker, inFlight: 0, opening: 0 };
    for (const proceed of taker.waiting) proceed();
    taker.waiting.clear();
    this.lastHolder = taker;
    this.notify();
  }

  private notify(): void {
    for (const listener of this.listeners) listener();
  }
}
