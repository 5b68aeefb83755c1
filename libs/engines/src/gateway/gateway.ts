import { setMaxListeners } from 'node:events';
import type { WriteStream } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { finished } from 'node:stream/promises';
import type { Exchange } from '#libs/core/protocol';
import {
  dialectAt,
  DIALECTS,
  type ExchangeOutline,
  type Json,
  outlineOf,
  parseObject,
  type Reply,
  withoutQuery,
} from '#libs/analysis/wire';
import { createLogStream } from '#libs/host/system';
import { type Declared, samplerRefusal, withDeclaredSettings } from './declared.js';
import { keepAlive } from './keep-alive.js';
import { buildListing } from './listings.js';
import { LoopWatch } from './loops.js';
import { isTurn, lineOf } from './record.js';
import { forwardedHeaders, MAX_BODY_BYTES, relay, type Relayed, sendError, type Upstream } from './relay.js';

const MAX_CONNECTIONS = 64;
const MAX_REFUSALS_RECORDED = 100;
const MAX_FAULTS_IN_A_ROW = 30;
/** Of the agent's timeout. An early stream hides a later status, so it is opened late. */
const KEEP_ALIVE_SHARE = 0.8;

const SERVED = `The gateway serves only lists of models, and POST to ${[...DIALECTS.keys()].join(', ')}`;
const NOT_FORWARDED = {
  overrides: {},
  forwarded: false,
  auxiliary: false,
  firstByteMs: null,
  firstTokenMs: null,
  lastByteMs: null,
  response: '',
  whole: false,
  closedBy: null,
  finishReason: null,
  usage: null,
  engineFault: false,
} satisfies Partial<Exchange>;

export interface Route extends Declared {
  upstream: Upstream;
}

/** A turn too many, an engine that fails every request, a cycle of refusals, or the same call again and again. */
export type GatewayLimit = 'turns' | 'faults' | 'refusals' | 'repeats';

/** A request to the arm's model, while its reply is arriving. */
export interface OpenExchange {
  /** As yet without a response. */
  exchange: Exchange;
  received: () => string;
}

/** An attempt's turn at the engine, for one request. */
export interface EngineTurn extends Required<Pick<Exchange, 'queuedMs' | 'afterOthers'>> {
  release(): void;
}

export interface GatewayOptions {
  main: Route;
  /** Takes the requests that name its id. */
  auxiliary: Route | null;
  maxTurns: number;
  maxRepeats: number | null;
  recordFile: string;
  /** For a later run of the agent in one attempt: its round, and what the record holds already. */
  resumes?: { round: number; requests: number; turns: number };
  /** Under `overlap`: waits until the attempt may use the engine, or the signal aborts. */
  takeTurn?: (signal: AbortSignal) => Promise<EngineTurn>;
  /** How long the agent waits for a reply's headers, where that cannot be set. */
  headersTimeoutMs?: number | undefined;
  onRequest?: () => void;
  /** A request goes to an engine. Gives a function that is called when the engine has done with it. */
  onForward?: (isAuxiliary: boolean) => () => void;
  /** Gives a function that is called when that exchange has ended. */
  onOpen?: (open: OpenExchange) => () => void;
  onExchange?: (exchange: ExchangeOutline, reply: Reply | null) => void;
  /** The attempt should end. */
  onLimit: (limit: GatewayLimit) => void;
}

type Outcome = Relayed &
  Pick<Exchange, 'headers' | 'overrides' | 'forwarded' | 'auxiliary' | 'queuedMs' | 'afterOthers'>;

/** The body, or null if it is too large. */
async function readBody(request: IncomingMessage): Promise<string | null> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  return bytes > MAX_BODY_BYTES ? null : Buffer.concat(chunks).toString();
}

/** The recording proxy of one run of an agent. It has no timeouts: only the attempt's own limits end a request. */
export class Gateway {
  private readonly server = createServer({ requestTimeout: 0, headersTimeout: 0, keepAliveTimeout: 0 });
  private readonly closing = new AbortController();
  private readonly sockets = new Set<Socket>();
  private readonly serving = new Set<Promise<void>>();
  private readonly outlines: ExchangeOutline[] = [];
  private readonly record: WriteStream;
  private readonly loops: LoopWatch;
  private readonly counts = { requests: 0, turns: 0, inFlight: 0, refusals: 0, faultsInARow: 0 };
  private lastExchangeMs = 0;

  constructor(private readonly options: GatewayOptions) {
    setMaxListeners(0, this.closing.signal);
    const { requests = 0, turns = 0 } = options.resumes ?? {};
    Object.assign(this.counts, { requests, turns });
    this.loops = new LoopWatch(options.maxRepeats);
    // A failed write is thrown by close().
    this.record = createLogStream(options.recordFile, 'a').on('error', () => undefined);
    this.server.on('request', (request, response) => {
      options.onRequest?.();
      const served = this.serve(request, response)
        .catch(() => void response.destroy())
        .finally(() => this.serving.delete(served));
      this.serving.add(served);
    });
  }

  /** When a request was last in flight or a tool call unanswered, on the clock of `performance.now`. */
  get lastBusyMs(): number {
    return this.serving.size > 0 || this.loops.awaitsTool ? performance.now() : this.lastExchangeMs;
  }

  accept(socket: Socket): void {
    if (this.sockets.size >= MAX_CONNECTIONS) return void socket.destroy();
    this.sockets.add(socket.setNoDelay().on('close', () => this.sockets.delete(socket)));
    this.server.emit('connection', socket);
  }

  /** Ends what is in flight, on the farm's account. */
  cutOff(): void {
    this.closing.abort();
  }

  /** Finishes the record, and gives its outline in the order of arrival. */
  async close(): Promise<ExchangeOutline[]> {
    for (const socket of this.sockets) socket.destroy();
    await Promise.all(this.serving);
    await finished(this.record.end());
    return this.outlines.sort((a, b) => a.number - b.number);
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { main, auxiliary, maxTurns, onLimit } = this.options;
    const { method = '', url: path = '', headers } = request;
    const ids = [main, auxiliary ?? []].flat().map(({ model }) => model.id);
    const listing = buildListing(`${method} ${withoutQuery(path)}`, ids);
    if (listing)
      return void response
        .writeHead(200, { 'content-type': 'application/json' })
        .end(JSON.stringify(listing));

    const text = await readBody(request);
    if (this.closing.signal.aborted) return void response.destroy();
    const dialect = method === 'POST' ? dialectAt(path) : undefined;
    const clock = performance.now();
    const arrival = {
      number: ++this.counts.requests,
      round: this.options.resumes?.round ?? 1,
      method,
      path,
      startedAt: new Date().toISOString(),
    };
    const conclude = (outcome: Outcome, reply: Reply | null): void => {
      const durationMs = Math.max(0, Math.round(performance.now() - clock) - (outcome.queuedMs ?? 0));
      const exchange = { ...arrival, durationMs, request: text ?? '', ...outcome };
      this.save(exchange, reply);
      if (dialect && this.loops.isRefusedAgain(exchange, reply?.message ?? null)) onLimit('refusals');
    };
    const refuse = (status: number, error: string): void => {
      sendError(response, dialect, status, error);
      conclude({ ...NOT_FORWARDED, status, error }, null);
    };

    if (!dialect) return refuse(404, SERVED);
    if (text === null)
      return refuse(413, `The request is over the limit of ${MAX_BODY_BYTES / 1024 ** 2} MiB`);
    const asked = parseObject(text);
    if (!asked) return refuse(400, 'The request is not a JSON object, or is nested too deeply');
    const target = auxiliary && asked.model === auxiliary.model.id ? auxiliary : main;
    const dropped = samplerRefusal(dialect, target);
    if (dropped) return refuse(400, dropped);
    const turns = target === main ? 1 : 0;
    if (target === main && this.loops.isRepeating(dialect, asked)) {
      onLimit('repeats');
      return refuse(400, 'The same call has had the same result too often');
    }
    if (this.counts.turns + this.counts.inFlight + turns > maxTurns) {
      onLimit('turns');
      return refuse(400, `The limit of ${maxTurns} turns is used up`);
    }

    const { body, overrides } = withDeclaredSettings(dialect, asked, target);
    this.counts.inFlight += turns;
    const { turn, stopKeepingAlive } = await this.awaitTurn(asked, response);
    const waited = turn && { queuedMs: turn.queuedMs, afterOthers: turn.afterOthers };
    arrival.startedAt = new Date(Date.parse(arrival.startedAt) + (turn?.queuedMs ?? 0)).toISOString();
    const exchange = {
      ...arrival,
      ...NOT_FORWARDED,
      forwarded: true,
      request: text,
      status: 200,
      error: null,
      durationMs: 0,
    };
    let onClosed: (() => void) | undefined;
    const onDone = this.options.onForward?.(target !== main);
    const { reply, ...relayed } = await relay({
      upstream: target.upstream,
      path: withoutQuery(path),
      headers,
      body,
      declaredContext: target.model.context,
      agent: response,
      signal: this.closing.signal,
      onAnswer: stopKeepingAlive,
      onStart: (received) => {
        if (target === main) onClosed = this.options.onOpen?.({ exchange, received });
      },
    }).finally(() => {
      this.counts.inFlight -= turns;
      stopKeepingAlive();
      onDone?.();
      onClosed?.();
    });
    conclude(
      {
        ...relayed,
        ...waited,
        headers: forwardedHeaders(headers),
        overrides,
        forwarded: true,
        auxiliary: target !== main,
      },
      reply,
    );
    // The next attempt's clock must not run while the engine still works for this one.
    const windingDown = relayed.closedBy && turn && target.upstream.ownSlots?.windDown();
    if (windingDown) void windingDown.then(() => turn.release());
    else turn?.release();
    this.counts.faultsInARow = relayed.engineFault ? this.counts.faultsInARow + 1 : 0;
    if (this.counts.faultsInARow >= MAX_FAULTS_IN_A_ROW) onLimit('faults');
  }

  private async awaitTurn(
    asked: Json,
    agent: ServerResponse,
  ): Promise<{ turn: EngineTurn | undefined; stopKeepingAlive: () => void }> {
    const { takeTurn, headersTimeoutMs } = this.options;
    const stopKeepingAlive =
      takeTurn && headersTimeoutMs && asked.stream === true
        ? keepAlive(agent, KEEP_ALIVE_SHARE * headersTimeoutMs)
        : (): void => undefined;
    if (!takeTurn) return { turn: undefined, stopKeepingAlive };
    const left = new AbortController();
    const leave = (): void => left.abort();
    agent.once('close', leave);
    this.closing.signal.addEventListener('abort', leave);
    if (agent.destroyed) leave();
    const turn = await takeTurn(left.signal);
    this.closing.signal.removeEventListener('abort', leave);
    // One that did not wait meets the agent's timeout as it would alone.
    if (turn.queuedMs === 0) stopKeepingAlive();
    return { turn, stopKeepingAlive };
  }

  private save(exchange: Exchange, reply: Reply | null): void {
    if (exchange.forwarded) this.lastExchangeMs = performance.now();
    else if (++this.counts.refusals > MAX_REFUSALS_RECORDED) return;
    this.record.write(lineOf(exchange));
    this.outlines.push(outlineOf(exchange));
    this.options.onExchange?.(exchange, reply);
    if (isTurn(exchange)) this.counts.turns++;
  }
}
