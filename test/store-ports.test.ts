import { readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import pg from 'pg';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Authority } from '../services/api/src/joining/authority.js';
import { artifactSettings, readSettings } from '#libs/host/settings';
import { readTemporalPage, usageUnder } from '#libs/host/system';
import { ArtifactStore } from '#libs/store/artifacts';
import { openConnection } from '#workflows/client';
import { SharedFarm } from './support/shared-farm.js';

const farm = new SharedFarm();
beforeAll(() => farm.up(undefined, '--no-node'));
afterAll(() => farm.destroy());

const LISTENING = '0A';

function listSocketsOf(pid) {
  try {
    return readdirSync(`/proc/${pid}/fd`).map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`));
  } catch {
    // A descriptor has closed meanwhile, or one of Postgres's processes has ended.
    return statSync(`/proc/${pid}`, { throwIfNoEntry: false }) ? listSocketsOf(pid) : [];
  }
}

/** The ports on which a service's processes listen, in the network of one process. */
function listPorts(service, seenBy = process.pid) {
  const sockets = new Set(usageUnder([farm.pidOf(service)]).pids.flatMap(listSocketsOf));
  return ['tcp', 'tcp6']
    .flatMap((table) => readFileSync(`/proc/${seenBy}/net/${table}`, 'utf8').trim().split('\n'))
    .map((line) => line.trim().split(/\s+/))
    .filter((fields) => fields[3] === LISTENING && sockets.has(`socket:[${fields[9]}]`))
    .map((fields) => parseInt(fields[1].split(':')[1], 16))
    .sort((a, b) => a - b);
}

test("the machine's network has none of Temporal's own ports, and only one of each other store", () => {
  const { temporal, temporalUi, temporalMetrics, postgres, minio } = farm.settings.ports;
  expect(listPorts('temporal')).toEqual([temporal, temporalUi, temporalMetrics].sort((a, b) => a - b));
  expect(listPorts('temporal', farm.pidOf('temporal')).length).toBeGreaterThanOrEqual(7);
  expect([listPorts('postgres'), [...new Set(listPorts('minio'))]]).toEqual([[postgres], [minio]]);
});

test("Temporal's three doors open only to the certificate in the farm's home", async () => {
  const variables = farm.storeVariables;
  const own = farm.temporal;
  const knock = async (tls) => {
    const target = { ...own, tls };
    const connection = openConnection(target, { interceptors: [] });
    const pages = [
      `${variables.TRIALFARM_TEMPORAL_UI_URL}/api/v1/namespaces`,
      variables.TRIALFARM_TEMPORAL_METRICS_URL,
    ];
    const calls = await Promise.allSettled([
      connection.workflowService.getSystemInfo({}),
      ...pages.map((url) =>
        readTemporalPage(target, tls ? url : url.replace('https', 'http'), AbortSignal.timeout(30_000)),
      ),
    ]);
    await connection.close();
    return calls.map(({ value }) => Boolean(value));
  };
  const authority = await Authority.open(new ArtifactStore(readSettings(artifactSettings, variables)));
  const { cert, key } = await authority.forNode('temporal');
  const ofNode = { crt: Buffer.from(cert), key: Buffer.from(key) };
  expect(await knock(own.tls)).toEqual([true, true, true]);
  for (const tls of [
    false,
    { ...own.tls, clientCertPair: undefined },
    { ...own.tls, clientCertPair: ofNode },
  ])
    expect(await knock(tls)).toEqual([false, false, false]);
  expect(statSync(dirname(variables.TRIALFARM_TEMPORAL_KEY_FILE)).mode & 0o077).toBe(0);
});

test('Postgres and MinIO give nothing without their passwords', async () => {
  const { database, minio } = farm.addresses;
  const guess = new pg.Client(database.replace(farm.settings.postgresPassword, 'guess'));
  await expect(guess.connect()).rejects.toThrow(/password authentication failed/);
  const rules = await farm.sql('SELECT DISTINCT auth_method FROM pg_hba_file_rules');
  expect(rules).toEqual([{ auth_method: 'scram-sha-256' }]);
  for (const path of [
    '/',
    '/trialfarm',
    '/trialfarm/sealed/authority.json',
    '/minio/v2/metrics/cluster',
    '/minio/admin/v3/info',
  ])
    expect((await fetch(minio + path)).status, path).toBe(403);
});
