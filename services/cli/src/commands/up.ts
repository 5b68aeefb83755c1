import { existsSync } from 'node:fs';
import { describeGap, findNetworkIsolator, openAgentSandbox } from '#libs/sandbox';
import { hashOf } from '#libs/core/spec';
import { cacheFolder, homeFolder, isMac, userPath } from '#libs/host/system';
import { installEngines } from '../install-engines.js';
import { isFirstNodeFile, readNodeFile, writeFirstNodeFile } from '../node-file.js';
import { requireRoomInHome } from '../stack/disks.js';
import { environmentOf } from '../stack/environment.js';
import { STORE_NAMES } from '../stack/farm-settings.js';
import { superviseUntilHealthy } from '../stack/health.js';
import { completeSettings, inHome, readFarmSettings, withHome, writeFarmSettings } from '../stack/home.js';
import { chooseReach, type ListenOptions, reachOf } from '../stack/listen.js';
import { findGrafana } from '../stack/monitoring.js';
import { findPrometheus } from '../stack/prometheus.js';
import {
  type Plan,
  readPlan,
  SERVICE_NAMES,
  listServices,
  stopProcess,
  writePlan,
} from '../stack/records.js';
import { prepareStore } from '../stack/stores.js';
import { createTemporalCertificate, hasTemporalCertificate } from '../stack/temporal-certificate.js';
import { note, progress } from '../terminal.js';

export interface UpOptions extends ListenOptions {
  node: boolean;
  config?: string;
  grafana?: boolean;
}

async function planNode(config: string | null, lastConfig: string | null): Promise<Plan['node']> {
  const own = inHome('node.yaml');
  const file = config ?? (lastConfig && !existsSync(own) ? lastConfig : own);
  if (file === own) await writeFirstNodeFile(file);
  const node = await readNodeFile(file);
  // Early, so that a machine that cannot run a sandbox hears of it before the long installs.
  const { gaps } = await openAgentSandbox(homeFolder(), cacheFolder(), progress);
  for (const gap of gaps) note(`Warning: ${describeGap(gap)}. ${gap.mend}`);
  // The first node file only guesses at its engines, and the quickstart needs none.
  for (const [name, failure] of (await isFirstNodeFile(file)) ? [] : await installEngines(node))
    note(`Engine "${name}" is not installed, and the node will try again for its first model. ${failure}`);
  return { name: node.name, file, hash: hashOf(node) };
}

/** Starts whatever of the farm is not running. It restarts only the services whose settings have changed. */
export async function up(options: UpOptions): Promise<void> {
  await requireRoomInHome();
  return withHome(async () => {
    const [earlier, known] = await Promise.all([readPlan(), readFarmSettings()]);
    const completed = await completeSettings(known);
    const settings = { ...completed, ...(await chooseReach(options, completed)) };
    const programs: Plan['programs'] = {};
    if (options.grafana ?? earlier?.programs.grafana) {
      programs.grafana = await findGrafana();
      programs.prometheus = await findPrometheus({ cache: cacheFolder(), progress });
    }
    const config = options.config === undefined ? null : userPath(options.config);
    const lastConfig = config ?? earlier?.lastConfig ?? null;
    const node = options.node ? await planNode(config, lastConfig) : null;

    const isEmbedded = !settings.external.temporal;
    const bubblewrap =
      isEmbedded && !isMac ? await findNetworkIsolator({ cache: cacheFolder(), progress }) : null;

    // The ledger's password must be on disk before the ledger is.
    if (!known) await writeFarmSettings(settings);
    for (const name of STORE_NAMES.filter((store) => !settings.external[store]))
      programs[name] = await prepareStore(name, environmentOf(settings));
    const plan = { programs, bubblewrap, node, lastConfig };

    // A new supervisor adopts what is running, and starts the rest with this shell's environment.
    await stopProcess('supervisor');
    const needsCertificate = isEmbedded && !hasTemporalCertificate();
    const isMoved = needsCertificate || hashOf(settings.external) !== hashOf(known?.external ?? {});
    if (isMoved || node?.hash !== earlier?.node?.hash) await stopProcess('node');
    if (isMoved || hashOf(reachOf(settings)) !== hashOf(reachOf(completed))) await stopProcess('api');
    if (isMoved) await stopProcess('controller');
    if (needsCertificate) {
      await stopProcess('temporal');
      await createTemporalCertificate();
    }
    for (const name of SERVICE_NAMES) if (!listServices(plan).includes(name)) await stopProcess(name);
    await writeFarmSettings(settings);
    await writePlan(plan);
    await progress('Starting the farm', () => superviseUntilHealthy(plan, settings));
  });
}
