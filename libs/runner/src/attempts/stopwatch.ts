/** Counts the time in which at least one span is open. */
export class Stopwatch {
  private open = 0;
  private sinceMs = 0;
  private countedMs = 0;

  get ms(): number {
    return this.countedMs + (this.open > 0 ? performance.now() - this.sinceMs : 0);
  }

  /** Opens a span. Call the result once, to close it. */
  start(): () => void {
    if (this.open++ === 0) this.sinceMs = performance.now();
    return () => {
      if (--this.open === 0) this.countedMs += performance.now() - this.sinceMs;
    };
  }
}

/** For each engine of a node, by its name: the time with an attempt's request in flight. */
export class EngineWork {
  private readonly watches = new Map<string, Stopwatch>();

  get totalsMs(): Record<string, number> {
    return Object.fromEntries([...this.watches].map(([name, { ms }]) => [name, Math.round(ms)]));
  }

  start(engine: string): () => void {
    const watch = this.watches.get(engine) ?? new Stopwatch();
    this.watches.set(engine, watch);
    return watch.start();
  }
}
