import { rm } from 'node:fs/promises';
import { builtFile } from '#libs/host/system';
import { environmentOf, WITHOUT_STORES } from './environment.js';
import type { FarmSettings } from './farm-settings.js';
import { addressesOf, inHome, privateFolder } from './home.js';
import type { Command } from './launch.js';
import { findGrafanaSocket, monitoringCommand } from './monitoring.js';
import { privateTemporalCommand } from './private-temporal.js';
import type { Plan, ServiceName } from './records.js';
import { storeCommand } from './stores.js';

/** Prisma's query compiler is WebAssembly. Optimising it keeps much memory, so only what runs for long is optimised. */
const LATE_OPTIMISING = '--wasm-tiering-budget=1000000000';
/** After one large block, glibc raises both limits and keeps tens of megabytes that are free. Setting them stops that. */
const LEAN_MALLOC = { MALLOC_MMAP_THRESHOLD_: `${1024 ** 2}`, MALLOC_TRIM_THRESHOLD_: `${1024 ** 2}` };

function ownService(name: string, settings: FarmSettings, env: NodeJS.ProcessEnv): Command {
  return {
    argv: [process.execPath, LATE_OPTIMISING, builtFile(`services/${name}/src/main.js`)],
    env: { ...LEAN_MALLOC, ...environmentOf(settings), ...env },
  };
}

/** Clears the way for a service that is not running, and says how to start it. */
export async function buildCommand(
  name: ServiceName,
  { programs, bubblewrap, node }: Plan,
  settings: FarmSettings,
): Promise<Command> {
  const { ports } = settings;
  switch (name) {
    case 'postgres':
    case 'minio':
      return storeCommand(name, programs[name] ?? name, environmentOf(settings));
    case 'temporal':
      return privateTemporalCommand(programs[name] ?? name, bubblewrap, settings);
    case 'prometheus':
    case 'grafana':
      return monitoringCommand(name, programs[name] ?? name, settings);
    case 'controller':
      return ownService(name, settings, {
        TRIALFARM_HEALTH_PORT: String(ports.controller),
        TRIALFARM_LISTEN: '',
      });
    case 'api':
      // Uploads pass through here, and a crash leaves them behind.
      await rm(inHome('uploads'), { recursive: true, force: true });
      return ownService(name, settings, {
        TRIALFARM_API_PORT: String(ports.api),
        TRIALFARM_LISTEN: settings.listen ?? '',
        TRIALFARM_ALLOWED_HOSTS: settings.allowedHosts.join(),
        TRIALFARM_PLAIN_HTTP: String(settings.plainHttp),
        TRIALFARM_TLS_CERT_FILE: settings.certificate?.certFile ?? '',
        TRIALFARM_TLS_KEY_FILE: settings.certificate?.keyFile ?? '',
        TRIALFARM_GATE_PORT: String(ports.gate),
        TRIALFARM_SHARED_UI_PORT: String(ports.sharedUi),
        TRIALFARM_BOARD_PORT: String(ports.grafana),
        TRIALFARM_GRAFANA_SOCKET: findGrafanaSocket(),
        TRIALFARM_PUBLIC_URL: addressesOf(settings).api,
        TRIALFARM_PUBLIC_TEMPORAL_UI_URL: addressesOf(settings).guardedUiUrl ?? '',
        TRIALFARM_TOKEN: settings.token,
        TRIALFARM_READ_ONLY_TOKEN: settings.readOnlyToken,
        TMPDIR: await privateFolder('uploads'),
      });
    case 'node':
      return {
        argv: [process.execPath, builtFile('services/cli/src/main.js'), 'node', '--config', node?.file ?? ''],
        env: WITHOUT_STORES,
      };
  }
}
