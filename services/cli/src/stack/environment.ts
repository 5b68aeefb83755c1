// The services know their stores only by these variables, whether `up` started them or someone else did.

import { join } from 'node:path';
import { InputError } from '#libs/core/spec';
import { readSettings, temporalSettings } from '#libs/host/settings';
import { homeFolder, readTemporalTarget, type TemporalTarget, userPath } from '#libs/host/system';
import { type FarmSettings, STORE_NAMES, type StoreName } from './farm-settings.js';

/** With the first of its variables set, a store is external. */
const VARIABLES: Record<StoreName, [string, ...string[]]> = {
  postgres: ['TRIALFARM_DATABASE_URL'],
  minio: [
    'TRIALFARM_S3_URL',
    'TRIALFARM_S3_ACCESS_KEY',
    'TRIALFARM_S3_SECRET_KEY',
    'TRIALFARM_S3_BUCKET',
    'TRIALFARM_S3_REGION',
    'TRIALFARM_S3_FOLDER',
  ],
  temporal: [
    'TRIALFARM_TEMPORAL_ADDRESS',
    'TRIALFARM_TEMPORAL_NAMESPACE',
    'TRIALFARM_TEMPORAL_TLS',
    'TRIALFARM_TEMPORAL_CA_FILE',
    'TRIALFARM_TEMPORAL_CERT_FILE',
    'TRIALFARM_TEMPORAL_KEY_FILE',
    'TRIALFARM_TEMPORAL_SERVER_NAME',
    'TRIALFARM_TEMPORAL_API_KEY',
    'TRIALFARM_TEMPORAL_UI_URL',
    'TRIALFARM_TEMPORAL_METRICS_URL',
  ],
};

const FORMS: Record<StoreName, [RegExp, string]> = {
  postgres: [/^postgres(ql)?:\/\//, 'postgresql://USER:PASSWORD@HOST:PORT/DATABASE'],
  minio: [/^https?:\/\/[^/]+\/?$/, 'an http or https address with no path'],
  temporal: [/^[^/]+:\d+$/, 'HOST:PORT'],
};

/** For a process that must not inherit them. */
export const WITHOUT_STORES: NodeJS.ProcessEnv = Object.fromEntries(
  Object.values(VARIABLES).flatMap((names) => names.map((name) => [name, undefined])),
);

/** The external stores that the environment names. */
export function readExternalStores(env: NodeJS.ProcessEnv): FarmSettings['external'] {
  const external: FarmSettings['external'] = {};
  for (const store of STORE_NAMES) {
    const names = VARIABLES[store];
    const [pattern, form] = FORMS[store];
    const address = env[names[0]];
    if (!address) continue;
    if (!pattern.test(address)) throw InputError.of(names[0], `expected ${form}`);
    const lacking = names.find((name) => /_S3_.*_KEY$/.test(name) && !env[name]);
    if (lacking) throw InputError.of(lacking, `must be set along with ${names[0]}`);
    // The services run in another folder.
    const valueOf = (name: string): string | undefined =>
      name.endsWith('_FILE') && env[name] ? userPath(env[name]) : env[name];
    external[store] = Object.fromEntries(names.map((name) => [name, valueOf(name)]));
  }
  if (external.temporal) readTemporalTarget(readSettings(temporalSettings, external.temporal));
  return external;
}

export function variableOf(store: StoreName): string {
  return VARIABLES[store][0];
}

export const TEMPORAL_SERVER_NAME = 'temporal';

/** What opens the embedded Temporal. It lies apart from Temporal's database, which may be deleted. */
export function findTemporalFiles(home: string = homeFolder()): Record<'certFile' | 'keyFile', string> {
  return { certFile: join(home, 'temporal-access/cert.pem'), keyFile: join(home, 'temporal-access/key.pem') };
}

export function environmentOf(
  { ports, external, postgresPassword, minioPassword, sealKey }: FarmSettings,
  home: string = homeFolder(),
): NodeJS.ProcessEnv {
  const { certFile, keyFile } = findTemporalFiles(home);
  const embedded = {
    postgres: {
      TRIALFARM_DATABASE_URL: `postgresql://trialfarm:${postgresPassword}@127.0.0.1:${ports.postgres}/postgres`,
    },
    minio: {
      TRIALFARM_S3_URL: `http://127.0.0.1:${ports.minio}`,
      TRIALFARM_S3_ACCESS_KEY: 'trialfarm',
      TRIALFARM_S3_SECRET_KEY: minioPassword,
      TRIALFARM_S3_FOLDER: join(home, 'minio/data'),
    },
    temporal: {
      TRIALFARM_TEMPORAL_ADDRESS: `127.0.0.1:${ports.temporal}`,
      TRIALFARM_TEMPORAL_SERVER_NAME: TEMPORAL_SERVER_NAME,
      TRIALFARM_TEMPORAL_CA_FILE: certFile,
      TRIALFARM_TEMPORAL_CERT_FILE: certFile,
      TRIALFARM_TEMPORAL_KEY_FILE: keyFile,
      TRIALFARM_TEMPORAL_UI_URL: `https://127.0.0.1:${ports.temporalUi}`,
      TRIALFARM_TEMPORAL_METRICS_URL: `https://127.0.0.1:${ports.temporalMetrics}/metrics`,
    },
  };
  const { postgres, minio, temporal } = { ...embedded, ...external };
  return { ...WITHOUT_STORES, ...postgres, ...minio, ...temporal, TRIALFARM_SEAL_KEY: sealKey };
}

export function findTemporal(settings: FarmSettings): TemporalTarget {
  return readTemporalTarget(readSettings(temporalSettings, environmentOf(settings)));
}
