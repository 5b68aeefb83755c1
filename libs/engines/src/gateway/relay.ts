import { once } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Exchange } from '#libs/core/protocol';
import { explainUnreachable, messageOf, openRequest } from '#libs/host/system';
import {
  type Dialect,
  dialectAt,
  estimateStreamedTokens,
  type Json,
  readReply,
  readAskedSettings,
  type Reply,
} from '#libs/analysis/wire';
import { isEngineFault } from './blame.js';
import { asErrorEvent } from './keep-alive.js';

export const MAX_BODY_BYTES = 64 * 1024 ** 2;
const PASSED_HEADERS = ['content-type', 'retry-after'];
const FORWARDED_HEADERS = ['anthropic-version', 'anthropic-beta'];
/** The first token is looked for in this much of a reply. */
const OPENING_BYTES = 64 * 1024;
const SECRET_KEY_LENGTH = 16;

export interface SlotClaim {
  /** They send a request to that slot. */
  fields: Json;
  release: () => void;
}

/** The slots of an engine that are one attempt's own. */
export interface SlotOwner {
  count: number;
  /** Waits until one of them is free. */
  claim(path: string, body: Json, signal: AbortSignal): Promise<SlotClaim>;
  /** Returns once the engine has stopped working on requests that were closed early. */
  windDown(): Promise<void>;
}

/** An OpenAI-style server. */
export interface Upstream {
  /** Such as http://127.0.0.1:8080/v1 */
  baseUrl: string;
  apiKey: string | null;
  ownSlots?: SlotOwner;
}

export type Relayed = Pick<
  Exchange,
  | 'firstByteMs'
  | 'firstTokenMs'
  | 'lastByteMs'
  | 'whole'
  | 'status'
  | 'response'
  | 'closedBy'
  | 'finishReason'
  | 'usage'
  | 'streamedTokens'
  | 'error'
  | 'engineFault'
>;

export interface RelayJob {
  upstream: Upstream;
  /** One on which a model answers, such as /v1/chat/completions. */
  path: string;
  /** The agent's. Few of them are passed on. */
  headers: IncomingHttpHeaders;
  body: Json;
  declaredContext: number | undefined;
  /** Where the reply goes as it arrives. Null for the farm's own requests. */
  agent: ServerResponse | null;
  /** Aborts when the farm closes the exchange. */
  signal: AbortSignal;
  /** Is given a way to read what has come of the reply so far. */
  onStart?: (received: () => string) => void;
  /** Called before anything is written to the agent. */
  onAnswer?: () => void;
}

export function sendError(
  response: ServerResponse,
  dialect: Dialect | undefined,
  status: number,
  message: string,
): void {
  const error = dialect?.name === 'ollama' ? message : { message, type: 'trialfarm_gateway', code: status };
  const json = JSON.stringify({ type: 'error', error });
  if (response.headersSent) response.end(asErrorEvent(json));
  else response.writeHead(status, { 'content-type': 'application/json' }).end(json);
}

/** A provider's base address need not end in /v1. Ollama's own API lies beside it. */
function urlOf({ upstream, path }: RelayJob): URL {
  const url = new URL(upstream.baseUrl);
  const base = url.pathname.replace(/\/+$/, '');
  url.pathname = path.startsWith('/v1/') ? base + path.slice('/v1'.length) : base.replace(/\/v1$/, '') + path;
  return url;
}

export function forwardedHeaders(headers: IncomingHttpHeaders): Record<string, string> {
  return Object.fromEntries(
    FORWARDED_HEADERS.filter((name) => name in headers).map((name) => [name, String(headers[name])]),
  );
}

function headersOf({ upstream: { apiKey }, headers }: RelayJob, dialect: Dialect): OutgoingHttpHeaders {
  return {
    ...forwardedHeaders(headers),
    ...(apiKey && { authorization: `Bearer ${apiKey}` }),
    ...(apiKey && dialect.name === 'messages' && { 'x-api-key': apiKey }),
    'content-type': 'application/json',
    'accept-encoding': 'identity',
  };
}

interface Arrival {
  chunk: Buffer;
  atMs: number;
}

/** Engines send a role, a ping or their progress first. A reply that is not streamed has no first token. */
function firstTokenMs(dialect: Dialect, arrivals: Arrival[]): number | null {
  let opening = '';
  for (const { chunk, atMs } of arrivals) {
    if (opening.length > OPENING_BYTES) break;
    const { text, reasoning, calls } = readReply(dialect, 200, (opening += chunk.toString())).message;
    if (text || reasoning || calls.length > 0) return atMs;
  }
  return null;
}

function passHeaders(from: IncomingMessage, to: ServerResponse): void {
  for (const name of PASSED_HEADERS) if (from.headers[name]) to.setHeader(name, from.headers[name]);
  to.writeHead(from.statusCode ?? 502, { 'cache-control': 'no-cache', 'x-accel-buffering': 'no' });
  to.flushHeaders();
}

/** Sends one request to the engine. It waits for as long as the agent and the signal allow. */
export async function relay(job: RelayJob): Promise<Relayed & { reply: Reply }> {
  const { upstream, body, declaredContext, agent, signal } = job;
  const dialect = dialectAt(job.path) as Dialect;
  const closing = new AbortController();
  const close = (by: Exchange['closedBy']): void => closing.abort(by);
  const closeByFarm = (): void => close('farm');
  const closeByAgent = (): void => close('agent');
  signal.addEventListener('abort', closeByFarm);
  agent?.on('close', closeByAgent);
  if (signal.aborted) closeByFarm();
  if (agent?.destroyed) closeByAgent();

  const started = performance.now();
  let sent = '';
  let claim: SlotClaim | undefined;
  const arrivals: Arrival[] = [];
  let status: number | null = null;
  let failure: string | null = null;
  // A provider's error message may quote the key. In an answer, a short key such as "1234" is just text.
  const received = (): string => {
    const text = Buffer.concat(arrivals.map(({ chunk }) => chunk)).toString();
    const key = upstream.apiKey;
    return key && (key.length >= SECRET_KEY_LENGTH || Number(status) >= 300)
      ? text.replaceAll(key, '[key]')
      : text;
  };

  job.onStart?.(received);

  try {
    claim = await upstream.ownSlots?.claim(job.path, body, closing.signal);
    sent = JSON.stringify({ ...body, ...claim?.fields });
    const options = { method: 'POST', headers: headersOf(job, dialect), signal: closing.signal };
    const { request, response } = openRequest(urlOf(job), options);
    request.end(sent);
    const reply = await response.finally(job.onAnswer);
    status = reply.statusCode ?? 502;
    const wasOpened = agent?.headersSent;
    if (agent && !wasOpened) passHeaders(reply, agent);
    const live = status < 300 ? agent : null;

    let bytes = 0;
    for await (const chunk of reply as AsyncIterable<Buffer>) {
      arrivals.push({ chunk, atMs: Math.round(performance.now() - started) });
      if (live && !live.write(chunk)) await once(live, 'drain', { signal: closing.signal });
      if ((bytes += chunk.length) > MAX_BODY_BYTES) closeByFarm();
    }
    agent?.end(live ? undefined : wasOpened ? asErrorEvent(received()) : received());
  } catch (error) {
    close('engine');
    failure = explainUnreachable(messageOf(error));
    if (agent && status === null) sendError(agent, dialect, 502, `The engine did not answer: ${failure}`);
    // The agent must see the cut too, after the bytes that came before it.
    else agent?.socket?.destroySoon();
  } finally {
    claim?.release();
    signal.removeEventListener('abort', closeByFarm);
    agent?.off('close', closeByAgent);
  }

  const response = received();
  const reply = readReply(dialect, status ?? 0, response);
  const { whole, finishReason, usage } = reply;
  const closedBy = failure === null || whole ? null : (closing.signal.reason as Exchange['closedBy']);
  const outcome = {
    status,
    whole,
    closedBy,
    error: status === null && closedBy === 'engine' ? failure : reply.error,
  };
  const { outputLimit, streams } = readAskedSettings(dialect, body);
  // A server may stream unasked.
  const isStreamed = streams || /^data:/m.test(response);
  return {
    ...outcome,
    firstByteMs: arrivals[0]?.atMs ?? null,
    firstTokenMs: isStreamed ? firstTokenMs(dialect, arrivals) : null,
    lastByteMs: arrivals.at(-1)?.atMs ?? null,
    response,
    finishReason,
    usage,
    ...estimateStreamedTokens(reply),
    reply,
    engineFault: isEngineFault({ ...outcome, request: sent, outputLimit: outputLimit ?? 0 }, declaredContext),
  };
}
