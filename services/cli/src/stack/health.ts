import { UserClient } from '#libs/client/http';
import { ONLINE_WITHIN_MS } from '#libs/core/protocol';
import { builtFile, isAlive, pause, readTail, readTemporalPage } from '#libs/host/system';
import { findTemporal } from './environment.js';
import type { FarmSettings } from './farm-settings.js';
import { addressesOf } from './home.js';
import { launch, logFileOf } from './launch.js';
import { PROMETHEUS_USER } from './monitoring.js';
import { findRunningProcess, type Plan, readRecord, type ServiceName, listServices } from './records.js';

const HEALTHY_WITHIN_MS = 180_000;
const FAILURES_TO_GIVE_UP = 4;

export async function answers(url: string, headers: Record<string, string> = {}): Promise<boolean> {
  const response = await fetch(url, { headers, signal: AbortSignal.timeout(5000) });
  await response.arrayBuffer();
  return response.ok;
}

async function isHealthy(
  name: ServiceName,
  plan: Plan,
  settings: FarmSettings,
  since: Date,
): Promise<boolean> {
  const { api, minio, temporalUiUrl, prometheusUrl, grafanaUrl } = addressesOf(settings);
  const asReader = { authorization: `Basic ${btoa(`${PROMETHEUS_USER}:${settings.readOnlyToken}`)}` };
  if (!(await findRunningProcess(name))) return false;
  switch (name) {
    case 'postgres':
      // The API's health covers it.
      return true;
    case 'minio':
      return answers(`${minio}/minio/health/live`);
    case 'temporal':
      return (
        (await readTemporalPage(
          findTemporal(settings),
          `${temporalUiUrl}/api/v1/namespaces`,
          AbortSignal.timeout(5000),
        )) !== null
      );
    case 'controller':
      return answers(`http://127.0.0.1:${settings.ports.controller}`);
    case 'api':
      return answers(`${api}/health`);
    case 'prometheus':
      return answers(`${prometheusUrl}/-/ready`, asReader);
    case 'grafana':
      return answers(`${grafanaUrl}/api/health`, asReader);
    case 'node': {
      const client = new UserClient({ url: api, token: settings.token });
      const { nodes } = await client.graphql.query({ nodes: { name: true, lastSeenAt: true } });
      // Not `online`, which a node that was killed a moment ago still is.
      return nodes.some((node) => node.name === plan.node?.name && new Date(node.lastSeenAt ?? 0) > since);
    }
  }
}

export async function unhealthyServices(plan: Plan, settings: FarmSettings): Promise<ServiceName[]> {
  const since = new Date(Date.now() - ONLINE_WITHIN_MS);
  const names = listServices(plan);
  const healthy = await Promise.all(
    names.map((name) => isHealthy(name, plan, settings, since).catch(() => false)),
  );
  return names.filter((_, index) => !healthy[index]);
}

export async function failure(name: string, what: string): Promise<Error> {
  const lines = (await readTail(logFileOf(name), 4000)).split('\n').slice(-8).join('\n');
  return new Error(
    `${name} ${what}. ${logFileOf(name)} ends:\n${lines}\nMend that and run \`trialfarm up\` again, or stop with \`trialfarm down\`.`,
  );
}

/** Starts a supervisor for the plan, and waits until every service works. */
export async function superviseUntilHealthy(plan: Plan, settings: FarmSettings): Promise<void> {
  const since = new Date();
  const supervisor = await launch('supervisor', {
    // It does too little for V8's optimisers to be worth their memory.
    argv: [
      process.execPath,
      '--no-opt',
      '--liftoff-only',
      '--max-semi-space-size=1',
      builtFile('services/cli/src/stack/supervisor.js'),
    ],
  });
  const deadline = performance.now() + HEALTHY_WITHIN_MS;
  const earlier = await Promise.all(
    listServices(plan).map(async (name) => JSON.stringify(await readRecord(name))),
  );

  for (const name of listServices(plan)) {
    while (!(await isHealthy(name, plan, settings, since).catch(() => false))) {
      for (const other of listServices(plan)) {
        const record = await readRecord(other);
        const isNew = !earlier.includes(JSON.stringify(record));
        if (isNew && record && record.failures >= FAILURES_TO_GIVE_UP)
          throw await failure(other, 'keeps stopping');
      }
      if (!supervisor || !isAlive(supervisor)) throw await failure('supervisor', 'stopped');
      if (performance.now() > deadline)
        throw await failure(name, `was not healthy within ${HEALTHY_WITHIN_MS / 1000} s`);
      await pause(200);
    }
  }
}
