import { randomBytes, randomInt } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import getPort, { portNumbers } from 'get-port';
import { InputError } from '#libs/core/spec';
import { homeFolder, makeStateFolder, readJson, withLock, writeJsonDurably } from '#libs/host/system';
import { environmentOf, readExternalStores, variableOf } from './environment.js';
import { type FarmSettings, farmSettingsSchema, PORT_NAMES } from './farm-settings.js';

export function inHome(...path: string[]): string {
  return join(homeFolder(), ...path);
}

export async function privateFolder(name: string): Promise<string> {
  await mkdir(inHome(name), { recursive: true, mode: 0o700 });
  return inHome(name);
}

/** Makes the home, and lets no other command start or stop its services meanwhile. */
export async function withHome<T>(work: () => Promise<T>): Promise<T> {
  await makeStateFolder(homeFolder());
  await privateFolder('logs');
  return withLock(join(await privateFolder('run'), 'up.lock'), work);
}

export function readFarmSettings(): Promise<FarmSettings | null> {
  return readJson(inHome('farm.json'), farmSettingsSchema);
}

export function writeFarmSettings(settings: FarmSettings): Promise<void> {
  return writeJsonDurably(inHome('farm.json'), settings);
}

export async function requireSettings(orElse: string = ''): Promise<FarmSettings> {
  const settings = await readFarmSettings();
  if (!settings)
    throw new Error(`There is no farm in ${homeFolder()}. Start one with \`trialfarm up\`${orElse}.`);
  return settings;
}

/** Chooses what a home lacks, and takes the external stores that the environment names. */
export async function completeSettings(known: FarmSettings | null): Promise<FarmSettings> {
  const external = { ...known?.external, ...readExternalStores(process.env) };
  for (const store of ['postgres', 'minio'] as const) {
    if (external[store] && existsSync(inHome(store)))
      throw InputError.of(
        variableOf(store),
        `${inHome(store)} holds this farm's data. To move it, \`backup\`, and \`restore\` into a new home`,
      );
  }
  const ports = { ...known?.ports } as FarmSettings['ports'];
  // Below the kernel's range for outgoing connections, one of which could take a port while we are down.
  const from = randomInt(20_000, 32_000);
  for (const name of PORT_NAMES)
    ports[name] ||= await getPort({ port: portNumbers(from, 32_767), exclude: Object.values(ports) });
  const secret = (): string => randomBytes(24).toString('hex');
  const secrets = {
    token: secret(),
    readOnlyToken: secret(),
    postgresPassword: secret(),
    minioPassword: secret(),
    sealKey: secret(),
  };
  const closed = { listen: null, plainHttp: false, certificate: null, allowedHosts: [] };
  return { ...closed, ...secrets, ...known, ports, external };
}

export interface Addresses {
  api: string;
  consoleUrl: string;
  graphqlUrl: string;
  metricsUrl: string;
  reportsUrl: string;
  /** Null for an external Temporal whose UI has not been named. */
  temporalUiUrl: string | null;
  /** Where users see that UI, behind the API's checks. */
  guardedUiUrl: string | null;
  prometheusUrl: string;
  grafanaUrl: string;
  temporal: string;
  minio: string;
  database: string;
}

export function addressesOf(settings: FarmSettings): Addresses {
  const { ports } = settings;
  const env = environmentOf(settings);
  const api = `http://127.0.0.1:${ports.api}`;
  return {
    api,
    consoleUrl: `${api}/console/`,
    graphqlUrl: `${api}/graphql`,
    metricsUrl: `${api}/metrics`,
    reportsUrl: `${api}/reports`,
    temporalUiUrl: env.TRIALFARM_TEMPORAL_UI_URL ?? null,
    guardedUiUrl: env.TRIALFARM_TEMPORAL_UI_URL ? `http://127.0.0.1:${ports.sharedUi}` : null,
    prometheusUrl: `http://127.0.0.1:${ports.prometheus}`,
    grafanaUrl: `http://127.0.0.1:${ports.grafana}`,
    temporal: env.TRIALFARM_TEMPORAL_ADDRESS ?? '',
    minio: env.TRIALFARM_S3_URL ?? '',
    database: env.TRIALFARM_DATABASE_URL ?? '',
  };
}
