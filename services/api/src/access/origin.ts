import type { IncomingMessage } from 'node:http';
import type { Refusal } from '../refusal.js';

/** No other site may frame an answer, load it as a script or a picture, or learn an address from a link. */
export const ISOLATING_HEADERS = new Map([
  ['x-frame-options', 'DENY'],
  ['cross-origin-resource-policy', 'same-origin'],
  ['x-content-type-options', 'nosniff'],
  ['referrer-policy', 'same-origin'],
]);

/** Whether the caller speaks TLS, to the API or to a proxy before it. */
export function isSecure({ socket, headers }: IncomingMessage): boolean {
  return 'encrypted' in socket || headers['x-forwarded-proto'] === 'https';
}

/** The API's address as the caller knows it. No page can set a proxy's headers on a request to another origin. */
export function originOf(request: IncomingMessage): string {
  const { host, 'x-forwarded-host': forwarded } = request.headers;
  const address = `${isSecure(request) ? 'https' : 'http'}://${String(forwarded ?? host).split(',')[0]}`;
  return URL.parse(address)?.origin ?? address;
}

/** Refuses whatever a page of another origin asks, but for following a link. Another port is another origin. */
export function checkOrigin(request: IncomingMessage): Refusal | null {
  const { origin, 'sec-fetch-site': site, 'sec-fetch-dest': destination } = request.headers;
  // The browser's own word holds also behind a proxy that rewrites the host. It gives none over plain HTTP.
  const isOwn = site
    ? site === 'same-origin' || site === 'none' || (request.method === 'GET' && destination === 'document')
    : origin === undefined || URL.parse(origin)?.host === URL.parse(originOf(request))?.host;
  if (isOwn) return null;
  return { status: 403, code: 'FORBIDDEN', message: 'A page of another origin may not call the farm' };
}
