import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import {
  DAMAGED_STATUS,
  FARM_SERVER_NAME,
  type JoinFile,
  PROTOCOL_HEADER,
  PROTOCOL_VERSION,
} from '#libs/core/protocol';
import { InputError, type Problem } from '#libs/core/spec';
import { errorCode, explainUnreachable, messageOf, openRequest, pause } from '#libs/host/system';

const SILENCE_LIMIT_MS = 120_000;
const TOO_OFTEN = 429;
const WAITS_FOR_RATE = 3;
const UNTRUSTED = /^(UNABLE_TO_VERIFY_LEAF_SIGNATURE|SELF_SIGNED_CERT_IN_CHAIN|CERT_SIGNATURE_FAILURE)$/;

export interface FarmAddress {
  /** The API's origin, or its GraphQL address. */
  url: string;
  token: string;
  /** The farm's authority, and a node's own certificate. */
  tls?: Partial<JoinFile['tls']>;
}

/** The API refused a call, or could not be reached. */
export class ApiError extends Error {
  override readonly name = 'ApiError';

  constructor(
    message: string,
    /** Null if there was no answer. */
    readonly status: number | null,
  ) {
    super(message);
  }

  /** Asking again later may work. */
  get passing(): boolean {
    return this.status === null || this.status === TOO_OFTEN || this.status >= 500;
  }
}

/** The farm's store has lost or damaged the file that was asked for. */
export function isDamage(error: unknown): error is ApiError {
  return error instanceof ApiError && error.status === DAMAGED_STATUS;
}

export interface Call {
  method: 'GET' | 'POST' | 'PUT';
  path: string;
  json?: unknown;
  file?: string;
  bytes?: Buffer;
  signal?: AbortSignal;
}

/** How the API says no, over GraphQL and plain HTTP alike. */
export interface Refusal {
  message: string;
  extensions?: { code?: string; problems?: Problem[] };
}

export function errorOf({ message, extensions }: Refusal, status: number): Error {
  return extensions?.problems ? new InputError(extensions.problems) : new ApiError(message, status);
}

async function readRefusal(response: IncomingMessage): Promise<Error> {
  const body = await text(response);
  const { statusCode = 0, headers } = response;
  const { errors } = headers['content-type']?.includes('json')
    ? (JSON.parse(body) as { errors?: Refusal[] })
    : {};
  return errorOf(
    errors?.[0] ?? { message: `The API answered ${statusCode}: ${body.slice(0, 200)}` },
    statusCode,
  );
}

/** Makes one call, and gives its successful response to `read`. */
export async function callApi<T>(
  farm: FarmAddress,
  call: Call,
  read: (response: IncomingMessage) => Promise<T>,
  waitsLeft: number = WAITS_FOR_RATE,
): Promise<T> {
  const { method, path, json, file, bytes, signal } = call;
  const url = new URL(farm.url.replace(/\/+(graphql\/*)?$/, '') + path);
  const length = file ? (await stat(file)).size : bytes?.length;
  const content =
    length === undefined
      ? { 'content-type': 'application/json' }
      : { 'content-type': 'application/octet-stream', 'content-length': length };
  const { request, response } = openRequest(url, {
    method,
    headers: { authorization: `Bearer ${farm.token}`, [PROTOCOL_HEADER]: PROTOCOL_VERSION, ...content },
    signal,
    ...(farm.tls && { ...farm.tls, servername: FARM_SERVER_NAME }),
  });
  request.setTimeout(SILENCE_LIMIT_MS, () => request.destroy(new Error('it stopped answering')));
  // A failed upload destroys the request, which fails the response.
  if (file) pipeline(createReadStream(file), request).catch(() => undefined);
  else request.end(json === undefined ? bytes : JSON.stringify(json));

  try {
    const answer = await response;
    if (answer.statusCode === TOO_OFTEN && waitsLeft > 0) {
      await pause(Number(answer.headers['retry-after'] ?? 1) * 1000, signal);
      return await callApi(farm, call, read, waitsLeft - 1);
    }
    if (answer.statusCode !== 200) throw await readRefusal(answer);
    return await read(answer);
  } catch (error) {
    if (error instanceof ApiError || error instanceof InputError) throw error;
    const advice =
      UNTRUSTED.test(errorCode(error) ?? '') && !farm.tls
        ? '. To trust the farm, run `trialfarm login FILE`, with the file from `trialfarm token create NAME --out FILE`.'
        : '';
    throw new ApiError(
      `The call to the API at ${url.origin} failed: ${explainUnreachable(messageOf(error))}${advice}`,
      null,
    );
  } finally {
    request.destroy();
  }
}

export function callForJson<T>(farm: FarmAddress, call: Call): Promise<T> {
  return callApi(farm, call, async (response) => JSON.parse(await text(response)) as T);
}
