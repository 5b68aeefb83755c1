import { randomBytes, randomInt } from 'node:crypto';
import { join } from 'node:path';
import getPort, { portNumbers } from 'get-port';
import { homeFolder, readJson, writeJsonDurably } from '#libs/system';

const PORT_NAMES = [
  'api',
  'gate',
  'sharedUi',
  'temporal',
  'temporalUi',
  'postgres',
  'minio',
  'controller',
] as const;

/** Chosen at the first `up`, and kept. */
export interface FarmSettings {
  ports: Record<(typeof PORT_NAMES)[number], number>;
  /** The IP address last given to `up --listen`. */
  listen: string | null;
  token: string;
  readOnlyToken: string;
  postgresPassword: string;
  minioPassword: string;
  /** Without it, sealed tasks and their evidence cannot be read. */
  sealKey: string;
}

export function inHome(...path: string[]): string {
  return join(homeFolder(), ...path);
}

export function readSettings(): Promise<FarmSettings | null> {
  return readJson(inHome('farm.json'));
}

export function writeSettings(settings: FarmSettings): Promise<void> {
  return writeJsonDurably(inHome('farm.json'), settings);
}

export async function requireSettings(orElse: string = ''): Promise<FarmSettings> {
  const settings = await readSettings();
  if (!settings)
    throw new Error(`There is no farm in ${homeFolder()}. Start one with \`trialfarm up\`${orElse}.`);
  return settings;
}

export async function createSettings(): Promise<FarmSettings> {
  const ports = {} as FarmSettings['ports'];
  // Below the kernel's range for outgoing connections, one of which could take a port while we are down.
  const from = randomInt(20_000, 32_000);
  for (const name of PORT_NAMES) ports[name] = await getPort({ port: portNumbers(from, 32_767) });
  const secret = (): string => randomBytes(24).toString('hex');
  const settings = {
    ports,
    listen: null,
    token: secret(),
    readOnlyToken: secret(),
    postgresPassword: secret(),
    minioPassword: secret(),
    sealKey: secret(),
  };
  await writeSettings(settings);
  return settings;
}

export interface Addresses {
  api: string;
  graphqlUrl: string;
  metricsUrl: string;
  reportsUrl: string;
  temporalUiUrl: string;
  temporal: string;
  minio: string;
  database: string;
}

export function addressesOf({ ports, postgresPassword }: FarmSettings): Addresses {
  const api = `http://127.0.0.1:${ports.api}`;
  return {
    api,
    graphqlUrl: `${api}/graphql`,
    metricsUrl: `${api}/metrics`,
    reportsUrl: `${api}/reports`,
    temporalUiUrl: `http://127.0.0.1:${ports.temporalUi}`,
    temporal: `127.0.0.1:${ports.temporal}`,
    minio: `http://127.0.0.1:${ports.minio}`,
    database: `postgresql://trialfarm:${postgresPassword}@127.0.0.1:${ports.postgres}/postgres`,
  };
}
