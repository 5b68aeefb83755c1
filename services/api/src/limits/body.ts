import { BadRequestException, PayloadTooLargeException } from '@nestjs/common';
import type { RequestHandler } from 'express';
import getRawBody, { type RawBodyError } from 'raw-body';
import { rememberVariables } from '../typed-numbers.js';

const MAX_JSON_BYTES = 16 * 1024 ** 2;
const MAX_JSON_DEPTH = 100;
const MAX_JSON_VALUES = 500_000;

const [QUOTE, BACKSLASH, COMMA, LIST, LIST_END, OBJECT, OBJECT_END] = Buffer.from('"\\,[]{}');

/** An import is one string of megabytes, which the API's thread should not walk byte by byte. */
function findEndOfString(bytes: Buffer, start: number): number {
  for (let at = start; (at = bytes.indexOf(QUOTE as number, at + 1)) !== -1;) {
    let backslashes = 0;
    while (bytes[at - 1 - backslashes] === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return bytes.length;
}

/** Parsed, a few megabytes of brackets would take up hundreds. */
export function parseBoundedJson(bytes: Buffer): unknown {
  for (let at = 0, depth = 0, values = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) at = findEndOfString(bytes, at);
    else if (byte === LIST_END || byte === OBJECT_END) depth--;
    else if (byte === LIST || byte === OBJECT || byte === COMMA) {
      if (byte !== COMMA && ++depth > MAX_JSON_DEPTH)
        throw new PayloadTooLargeException(`The JSON is nested more than ${MAX_JSON_DEPTH} deep`);
      if (++values > MAX_JSON_VALUES)
        throw new PayloadTooLargeException(`The JSON has more than ${MAX_JSON_VALUES} values`);
    }
  }
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw new BadRequestException(`The request is not JSON: ${(error as Error).message}`);
  }
}

/** Express's own parser would read a body that is too large to its end before it said so. */
export const jsonBody: RequestHandler = async (request, _response, next) => {
  // Some requests need no token.
  if (!('caller' in request)) return next();
  if (request.method !== 'POST' && request.method !== 'PUT') return next();
  if (!request.is('json')) return next();
  const json = await getRawBody(request, {
    length: request.headers['content-length'],
    limit: MAX_JSON_BYTES,
  }).catch((error: RawBodyError) => {
    throw error.status === 413
      ? new PayloadTooLargeException(`The request is over the limit of ${MAX_JSON_BYTES / 1024 ** 2} MiB`)
      : new BadRequestException(error.message);
  });
  request.body = json.length > 0 ? parseBoundedJson(json) : {};
  rememberVariables(request.body, json);
  next();
};
