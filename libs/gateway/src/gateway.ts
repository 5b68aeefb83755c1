import { setMaxListeners } from 'node:events';
import { createWriteStream, type WriteStream } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { finished } from 'node:stream/promises';
import { z } from 'zod';
import type { Exchange } from '#libs/protocol';
import { type Declared, withDeclaredSettings } from './declared.js';
import { type ExchangeOutline, isTurn, lineOf, outlineOf } from './record.js';
import { MAX_BODY_BYTES, relay, type Relayed, sendError, type Upstream } from './relay.js';
import { parseJson } from './reply.js';

const MAX_CONNECTIONS = 64;
const MAX_REFUSALS_RECORDED = 100;
const MAX_FAULTS_IN_A_ROW = 30;

export interface Route extends Declared {
  upstream: Upstream;
}

export interface GatewayOptions {
  main: Route;
  /** Takes the requests that name its id. */
  auxiliary: Route | null;
  maxTurns: number;
  recordFile: string;
  /** The attempt should end: it asked for a turn too many, or the engine fails every request. */
  onLimit: (limit: 'turns' | 'faults') => void;
}

const jsonObject = z.record(z.string(), z.unknown());

/** The body, or null if it is too large. */
async function readBody(request: IncomingMessage): Promise<string | null> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  return bytes > MAX_BODY_BYTES ? null : Buffer.concat(chunks).toString();
}

/** The recording proxy of one attempt. It has no timeouts: only the attempt's own limits end a request. */
export class Gateway {
  private readonly server = createServer({ requestTimeout: 0, headersTimeout: 0, keepAliveTimeout: 0 });
  private readonly closing = new AbortController();
  private readonly sockets = new Set<Socket>();
  private readonly serving = new Set<Promise<void>>();
  private readonly outlines: ExchangeOutline[] = [];
  private readonly record: WriteStream;
  private readonly counts = { requests: 0, turns: 0, inFlight: 0, refusals: 0, faultsInARow: 0 };

  constructor(private readonly options: GatewayOptions) {
    setMaxListeners(0, this.closing.signal);
    // A failed write is thrown by close().
    this.record = createWriteStream(options.recordFile).on('error', () => undefined);
    this.server.on('request', (request, response) => {
      const served = this.serve(request, response)
        .catch(() => void response.destroy())
        .finally(() => this.serving.delete(served));
      this.serving.add(served);
    });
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
    const { method = '', url: path = '' } = request;
    const route = `${method} ${path.split('?')[0]}`;
    if (route === 'GET /v1/models') {
      response.writeHead(200, { 'content-type': 'application/json' });
      const data = [main, auxiliary ?? []].flat().map(({ model }) => ({ id: model.id, object: 'model' }));
      return void response.end(JSON.stringify({ object: 'list', data }));
    }

    const text = await readBody(request);
    if (this.closing.signal.aborted) return void response.destroy();
    const clock = performance.now();
    const arrival = { number: ++this.counts.requests, method, path, startedAt: new Date().toISOString() };
    const save = (
      rest: Relayed & Pick<Exchange, 'request' | 'overrides' | 'forwarded' | 'auxiliary'>,
    ): Exchange => {
      const exchange = { ...arrival, durationMs: Math.round(performance.now() - clock), ...rest };
      this.record.write(lineOf(exchange));
      this.outlines.push(outlineOf(exchange));
      return exchange;
    };
    const refuse = (status: number, error: string): void => {
      sendError(response, status, error);
      if (++this.counts.refusals > MAX_REFUSALS_RECORDED) return;
      const unanswered = {
        firstByteMs: null,
        lastByteMs: null,
        response: '',
        closedBy: null,
        finishReason: null,
        usage: null,
      };
      save({
        ...unanswered,
        request: text ?? '',
        overrides: {},
        forwarded: false,
        auxiliary: false,
        status,
        error,
        engineFault: false,
      });
    };

    if (route !== 'POST /v1/chat/completions') {
      return refuse(404, 'The gateway serves only POST /v1/chat/completions and GET /v1/models');
    }
    if (text === null)
      return refuse(413, `The request is over the limit of ${MAX_BODY_BYTES / 1024 ** 2} MiB`);
    const asked = jsonObject.safeParse(parseJson(text)).data;
    if (!asked) return refuse(400, 'The request is not a JSON object');
    const target = auxiliary && asked.model === auxiliary.model.id ? auxiliary : main;
    const turns = target === main ? 1 : 0;
    if (this.counts.turns + this.counts.inFlight + turns > maxTurns) {
      onLimit('turns');
      return refuse(400, `The limit of ${maxTurns} turns is used up`);
    }

    const { body, overrides } = withDeclaredSettings(asked, target);
    this.counts.inFlight += turns;
    const relayed = await relay({
      upstream: target.upstream,
      body,
      declaredContext: target.model.context,
      agent: response,
      signal: this.closing.signal,
    }).finally(() => (this.counts.inFlight -= turns));
    const sent = { request: text, overrides, forwarded: true, auxiliary: target !== main };
    if (isTurn(save({ ...relayed, ...sent }))) this.counts.turns++;
    this.counts.faultsInARow = relayed.engineFault ? this.counts.faultsInARow + 1 : 0;
    if (this.counts.faultsInARow >= MAX_FAULTS_IN_A_ROW) onLimit('faults');
  }
}
