import type { Server } from 'node:http';
import type { Access } from '../access/authenticate.js';
import { createGuardedProxy } from '../access/guarded-proxy.js';

/** Grafana, for whoever may read the metrics. Each is its anonymous viewer, who can change nothing. */
export function createBoardProxy(socketPath: string, access: Access): Server {
  return createGuardedProxy(
    {
      url: new URL('http://localhost'),
      findOptions: () => ({ socketPath }),
      whenDown: 'Grafana is not answering. Start it with `trialfarm up --grafana` or `trialfarm monitoring`.',
    },
    access,
  );
}
