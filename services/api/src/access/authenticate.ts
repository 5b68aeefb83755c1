import type { Request, RequestHandler } from 'express';
import { PROTOCOL_HEADER, PROTOCOL_VERSION, REFUSALS } from '#libs/core/protocol';
import type { RateLimit } from '../limits/rate.js';
import { type Refusal, refuse } from '../refusal.js';
import { explorerPage, wantsExplorer } from './explorer.js';
import type { Hosts } from './hosts.js';
import { checkOrigin, ISOLATING_HEADERS } from './origin.js';
import type { SignIns } from './sign-ins.js';
import type { Caller, Tokens } from './tokens.js';
import type { Visitors } from './visitors.js';

export type CallerRequest = Request & { caller: Caller };

export interface Access {
  hosts: Hosts;
  tokens: Tokens;
  signIns: SignIns;
  visitors: Visitors;
}

const SIGN_IN_PATHS = ['/', '/sign-in', '/sign-in/cookie', '/sign-out'];

function isOpen({ method, path }: Request): boolean {
  // An artifact's address carries a signature of its own.
  return (method === 'GET' || method === 'HEAD') && (path === '/health' || path.startsWith('/artifacts/'));
}

/** Unlike Sec-Fetch-Mode, browsers send this header over plain HTTP too. */
function isNavigation({ headers }: Request): boolean {
  return headers['upgrade-insecure-requests'] === '1';
}

function checkCaller(caller: Caller | null, request: Request): Refusal | null {
  const isForNodes = /^\/node\//i.test(request.path);
  if (!caller) {
    const message = isForNodes
      ? 'The farm does not know this node: it was revoked, or its name was given out again. It needs a new join file from `trialfarm invite`.'
      : /^Bearer page-/.test(request.headers.authorization ?? '')
        ? 'This sign-in has ended. Run `trialfarm open` again.'
        : 'Send the header "Authorization: Bearer TOKEN", with the token that `trialfarm status` prints';
    return { status: REFUSALS.unknownToken, code: 'UNAUTHENTICATED', message };
  }
  if ((caller.role === 'node') !== isForNodes)
    return { status: 403, code: 'FORBIDDEN', message: 'This token is not meant for that address' };
  const version = Number(request.headers[PROTOCOL_HEADER] ?? 0);
  if (!isForNodes || version === PROTOCOL_VERSION) return null;
  const message = `This node speaks protocol ${version}, and the farm speaks ${PROTOCOL_VERSION}. Upgrade Trialfarm on the ${version > PROTOCOL_VERSION ? 'farm' : 'node'}.`;
  return { status: REFUSALS.otherProtocol, code: 'OTHER_PROTOCOL', message };
}

/** Stands before everything else, so that no body is read for a caller without a token. */
export function authenticate({ hosts, tokens, signIns, visitors }: Access, rate: RateLimit): RequestHandler {
  return async (request, response, next) => {
    response.setHeaders(ISOLATING_HEADERS);
    const foreign = hosts.check(request) ?? checkOrigin(request);
    if (foreign) return refuse(response, foreign);
    if (isOpen(request)) return next();
    const { method, path, headers, socket } = request;
    const page =
      method === 'GET' || method === 'HEAD' ? /^\/(console|reports)(\/|$)/.exec(path)?.[1] : undefined;
    const caller = await (page
      ? visitors.identify(request, page === 'console')
      : tokens.identify(headers.authorization, request));
    const tooOften = await rate.count(caller, socket.remoteAddress);
    if (tooOften) return refuse(response, tooOften);
    if (SIGN_IN_PATHS.includes(path)) return next();
    if (wantsExplorer(request)) return void response.type('html').send(await explorerPage());
    if (page && !caller) return visitors.challenge(request, response);
    const refusal = checkCaller(caller, request);
    if (refusal?.status === REFUSALS.otherProtocol && caller?.role === 'node')
      await tokens.noteRefusal(caller.node, refusal.message);
    if (refusal) return refuse(response, refusal);
    // The console's script cannot send the password, so a browser that opens it trades that for a sign-in.
    if (page === 'console' && caller && caller.role !== 'node' && !caller.signIn && isNavigation(request)) {
      const offer = { tokenHash: caller.tokenHash, path: request.originalUrl, byPassword: true };
      return response.redirect(303, signIns.offer(offer));
    }
    Object.assign(request, { caller });
    next();
  };
}
