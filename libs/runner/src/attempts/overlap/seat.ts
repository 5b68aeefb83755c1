import type { ExchangeOutline, Reply } from '#libs/analysis/wire';
import { sumOf } from '#libs/core/collections';
import type { OverlapRecord } from '#libs/core/protocol';
import type { EngineTurn } from '#libs/engines/gateway';
import type { Usage } from '#libs/host/system';
import type { MachineStop } from '#libs/runner/guard';
import type { StopReason } from '../ending.js';
import { type Decode, type QuietDecodes, readDecode } from './decoding.js';
import { findMemoryHog, type Incident, type Suspects } from './faults.js';
import { Taker, type Turns } from './turns.js';
import { type Reading, UsageMeter } from './usage-meter.js';

/** What the attempts that overlap on one node have in common. */
export interface Table {
  seats: Set<Seat>;
  turns: Turns;
  suspects: Suspects<Seat>;
  quietDecodes: QuietDecodes;
}

/** One attempt among those that take turns at an engine. */
export class Seat {
  /** The most attempts that have been seated at once, itself included. */
  overlap = 1;
  memoryBytes = 0;
  /** The fault that ends every attempt that is seated at the time. */
  incident: Incident<Seat> | null = null;
  private readonly taker = new Taker();
  private readonly meter = new UsageMeter();
  private readonly decodes: Decode[] = [];
  private readonly listeners: (() => void)[] = [];
  private neighbourCpuMs = 0;
  private turnBegan = { atMs: 0, neighbourCpuMs: 0 };
  private busyUntilMs = 0;
  /** Its last request met an engine that another attempt's had broken. */
  private metBrokenEngine = false;

  /** `index`: which of the engine's caches is its own, from 0. */
  constructor(
    readonly index: number,
    private readonly table: Table,
    private readonly stop: AbortController,
  ) {}

  /** A running total, with the waits of the node's own probes. */
  get queuedMs(): number {
    return this.taker.queued.ms;
  }

  get hasTurn(): boolean {
    return this.table.turns.holder === this.taker;
  }

  /** No other attempt has used the engine since this one did. */
  get hadLastTurn(): boolean {
    return this.table.turns.lastHolder === this.taker;
  }

  /** A fault that it met was not its own. */
  get isBystander(): boolean {
    return this.incident ? this.incident.culprit !== this : this.metBrokenEngine;
  }

  async takeTurn(signal: AbortSignal): Promise<EngineTurn> {
    this.meter.background.noteRequest();
    const isJoining = this.hasTurn;
    const turn = await this.table.turns.take(this.taker, signal);
    if (!isJoining) this.turnBegan = { atMs: performance.now(), neighbourCpuMs: this.neighbourCpuMs };
    return turn;
  }

  /** For the node's own probes, whose deadlines must not run while they wait. */
  async inTurn<T>(signal: AbortSignal, probe: () => Promise<T>): Promise<T> {
    const turn = this.hasTurn
      ? { release: this.keepTurn() }
      : await this.table.turns.take(this.taker, signal);
    return probe().finally(() => turn.release());
  }

  /** If it has the turn, it keeps that until the result is called or it leaves. */
  keepTurn(): () => void {
    return this.table.turns.hold(this.taker);
  }

  /** The listener is called when any attempt's turn has begun or ended, until this one leaves. */
  watchTurns(listener: () => void): void {
    this.listeners.push(listener);
    this.table.turns.listeners.add(listener);
  }

  noteExchange(exchange: ExchangeOutline, reply: Reply | null): void {
    const { suspects, quietDecodes } = this.table;
    this.busyUntilMs = performance.now();
    if (!reply || !this.hasTurn) return;
    suspects.note(this, exchange);
    this.metBrokenEngine = exchange.engineFault && suspects.broke !== null && suspects.broke !== this;
    const { atMs, neighbourCpuMs } = this.turnBegan;
    const decode = readDecode(
      exchange,
      reply,
      (this.neighbourCpuMs - neighbourCpuMs) / (performance.now() - atMs),
    );
    if (!decode) return;
    this.decodes.push(decode);
    quietDecodes.add(decode);
  }

  noteUsage(usage: Usage, engine: Pick<Reading, 'engineMs' | 'engineCpuMs'>): void {
    const others = [...this.table.seats].filter((seat) => seat !== this);
    const neighbourCores = sumOf(others, ({ meter }) => meter.cores);
    const isAsking = this.hasTurn || this.taker.waiting.size > 0;
    const cpuMs = this.meter.add(
      { usage, ...engine, queuedMs: this.queuedMs, neighbourCores },
      isAsking ? 0 : performance.now() - this.busyUntilMs,
    );
    for (const seat of others) seat.neighbourCpuMs += cpuMs;
    this.memoryBytes = usage.memoryBytes;
  }

  noteExit(): void {
    this.meter.noteExit();
    this.memoryBytes = 0;
  }

  /** The engine has died. With no request in flight, that is nobody's fault. */
  reportDeath(failure: string): void {
    this.report({ culprit: this.findEngineBreaker(), failure, machine: null });
  }

  /** After its own requests, the engine has hung or lost its GPU. */
  reportFailure(failure: string): void {
    const { broke, hung } = this.table.suspects;
    this.report({ culprit: broke ?? hung ?? this, failure, machine: null });
  }

  /** Each attempt notices a sleep by itself, and none loses a try for it. */
  reportMachineStop(machine: MachineStop): void {
    if (machine.kind === 'suspended' || machine.kind === 'disk-full') return;
    const hog = machine.isOfMemory ? findMemoryHog([...this.table.seats]) : null;
    this.report({
      culprit: machine.kind === 'gpu-lost' ? this.findEngineBreaker() : hog,
      failure: null,
      machine,
    });
  }

  /** `engine.runsHere`: tools can slow it. `engine.slots`: of its own, if the node gives it any. */
  measure(
    wallMs: number,
    engine: { runsHere: boolean; hasCache: boolean; slots: number | null },
  ): OverlapRecord {
    return {
      wallMs,
      contendedMs: Math.round(this.meter.contendedMs),
      ...this.table.quietDecodes.compare(engine.runsHere ? this.decodes : []),
      // At a single slot, they would have waited alone too.
      heldBackMs: engine.slots === 1 ? 0 : Math.round(this.taker.heldBack.ms),
      backgroundMs: Math.round(this.meter.background.gainedMs),
      sharesCache: engine.hasCache && engine.slots === null,
    };
  }

  leave(): void {
    const { seats, turns, suspects } = this.table;
    seats.delete(this);
    for (const listener of this.listeners) turns.listeners.delete(listener);
    turns.leave(this.taker);
    if (seats.size === 0) suspects.clear();
  }

  private findEngineBreaker(): Seat | null {
    const { suspects, seats } = this.table;
    return suspects.broke ?? [...seats].find(({ hasTurn }) => hasTurn) ?? null;
  }

  private report(found: Incident<Seat>): void {
    if (this.incident) return;
    const { seats, suspects } = this.table;
    // Alone, it answers for whatever happens, unless an attempt that has left broke the engine.
    const incident = seats.size === 1 ? { ...found, culprit: suspects.broke ?? this } : found;
    for (const seat of seats) seat.incident ??= incident;
    for (const { stop } of seats)
      stop.abort((found.machine ? 'machine' : 'engine-died') satisfies StopReason);
  }
}
