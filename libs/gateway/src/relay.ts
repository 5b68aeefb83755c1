import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Exchange } from '#libs/protocol';
import { messageOf, openRequest } from '#libs/system';
import { isEngineFault } from './blame.js';
import { outputLimitOf, type RequestBody } from './declared.js';
import { readReply } from './reply.js';

export const MAX_BODY_BYTES = 64 * 1024 ** 2;
const PASSED_HEADERS = ['content-type', 'retry-after'];

/** An OpenAI-style server. */
export interface Upstream {
  /** Such as http://127.0.0.1:8080/v1 */
  baseUrl: string;
  apiKey: string | null;
}

export type Relayed = Pick<
  Exchange,
  | 'firstByteMs'
  | 'lastByteMs'
  | 'status'
  | 'response'
  | 'closedBy'
  | 'finishReason'
  | 'usage'
  | 'error'
  | 'engineFault'
>;

export interface RelayJob {
  upstream: Upstream;
  body: RequestBody;
  declaredContext: number | undefined;
  /** Where the reply goes as it arrives. Null for the farm's own requests. */
  agent: ServerResponse | null;
  /** Aborts when the farm closes the exchange. */
  signal: AbortSignal;
}

export function sendError(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ error: { message, type: 'trialfarm_gateway', code: status } }));
}

function passHeaders(from: IncomingMessage, to: ServerResponse): void {
  for (const name of PASSED_HEADERS) if (from.headers[name]) to.setHeader(name, from.headers[name]);
  to.writeHead(from.statusCode ?? 502, { 'cache-control': 'no-cache', 'x-accel-buffering': 'no' });
  to.flushHeaders();
}

/** Sends one chat completion to the engine. It waits for as long as the agent and the signal allow. */
export async function relay({ upstream, body, declaredContext, agent, signal }: RelayJob): Promise<Relayed> {
  const closing = new AbortController();
  const close = (by: Exchange['closedBy']): void => closing.abort(by);
  const closeByFarm = (): void => close('farm');
  const closeByAgent = (): void => close('agent');
  signal.addEventListener('abort', closeByFarm);
  agent?.on('close', closeByAgent);
  if (signal.aborted) closeByFarm();
  if (agent?.destroyed) closeByAgent();

  const started = performance.now();
  const sent = JSON.stringify(body);
  const chunks: Buffer[] = [];
  // A provider's error message may quote the key.
  const received = (): string => {
    const text = Buffer.concat(chunks).toString();
    return upstream.apiKey ? text.replaceAll(upstream.apiKey, '[key]') : text;
  };
  let status: number | null = null;
  let firstByteMs: number | null = null;
  let lastByteMs: number | null = null;
  let failure: string | null = null;

  try {
    const url = new URL(upstream.baseUrl);
    url.pathname = `${url.pathname.replace(/\/+$/, '')}/chat/completions`;
    const authorization = upstream.apiKey ? { authorization: `Bearer ${upstream.apiKey}` } : {};
    const { request, response } = openRequest(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'accept-encoding': 'identity', ...authorization },
      signal: closing.signal,
    });
    request.end(sent);
    const reply = await response;
    status = reply.statusCode ?? 502;
    if (agent) passHeaders(reply, agent);
    const live = status < 300 ? agent : null;

    let bytes = 0;
    for await (const chunk of reply as AsyncIterable<Buffer>) {
      lastByteMs = Math.round(performance.now() - started);
      firstByteMs ??= lastByteMs;
      chunks.push(chunk);
      if (live && !live.write(chunk)) await once(live, 'drain', { signal: closing.signal });
      if ((bytes += chunk.length) > MAX_BODY_BYTES) closeByFarm();
    }
    agent?.end(live ? undefined : received());
  } catch (error) {
    close('engine');
    failure = messageOf(error);
    if (agent && status === null) sendError(agent, 502, `The engine did not answer: ${failure}`);
    // The agent must see the cut too, after the bytes that came before it.
    else agent?.socket?.destroySoon();
  } finally {
    signal.removeEventListener('abort', closeByFarm);
    agent?.off('close', closeByAgent);
  }

  const response = received();
  const { whole, ...reply } = readReply(status ?? 0, response);
  const closedBy = failure === null || whole ? null : (closing.signal.reason as Exchange['closedBy']);
  if (status === null && closedBy === 'engine') reply.error = failure;
  const outcome = {
    status,
    error: reply.error,
    closedBy,
    whole,
    request: sent,
    outputLimit: outputLimitOf(body),
  };
  return {
    firstByteMs,
    lastByteMs,
    status,
    response,
    closedBy,
    ...reply,
    engineFault: isEngineFault(outcome, declaredContext),
  };
}
