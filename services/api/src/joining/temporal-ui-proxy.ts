import type { IncomingMessage, Server } from 'node:http';
import { findTemporalWebOptions, type TemporalTarget } from '#libs/host/system';
import type { Access } from '../access/authenticate.js';
import { createGuardedProxy } from '../access/guarded-proxy.js';

/** The UI asks for a workflow's details and its stack with a POST, which changes nothing. */
const WORKFLOW_QUERY = /^\/api\/v1\/namespaces\/[\w.-]+\/workflows\/[^/?]+\/query\/__\w+(\?|$)/;

const NOT_FOR_READERS = {
  status: 403,
  message: "This token is read-only, and workflows' histories may quote hidden tests.",
};
const ONLY_WATCHING = {
  status: 405,
  message: 'The Temporal UI can only be watched. Act in the console, or with `trialfarm`.',
};

function onlyReads({ method, url = '' }: IncomingMessage): boolean {
  return method === 'GET' || method === 'HEAD' || (method === 'POST' && WORKFLOW_QUERY.test(url));
}

/** The Temporal UI: behind a full token, and for watching only. */
export function createTemporalUiProxy(uiUrl: string, target: TemporalTarget, access: Access): Server {
  const url = new URL(uiUrl);
  return createGuardedProxy(
    {
      url,
      findOptions: () => findTemporalWebOptions(target, url),
      check: ({ role }, request) =>
        role !== 'admin' ? NOT_FOR_READERS : onlyReads(request) ? null : ONLY_WATCHING,
      whenDown: 'Temporal is not answering.',
    },
    access,
  );
}
