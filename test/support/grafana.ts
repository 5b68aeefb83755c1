import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from '#rig';

/** Neither Debian nor conda-forge has Grafana. This stands in for it, and says how it was started and called. */
export function writeGrafanaStandIn(folder) {
  writeFiles(folder, {
    'conf/defaults.ini': '',
    'bin/grafana': `#!${process.execPath}
      require('http').createServer(async (request, response) => {
        const { method, url, headers } = request;
        const body = await require('stream/consumers').text(request);
        response.end(JSON.stringify({ args: process.argv.slice(2), env: process.env, method, url, headers, body }));
      }).listen(process.env.GF_SERVER_SOCKET);`,
  });
  chmodSync(join(folder, 'bin/grafana'), 0o755);
  return join(folder, 'bin/grafana');
}
