import getPort from 'get-port';
import {
  apiSettings,
  artifactSettings,
  clientSettings,
  ledgerSettings,
  readSettings,
} from '#libs/host/settings';
import { ArtifactStore } from '#libs/store/artifacts';
import { backUp, type Manifest, openBackup, restoreFrom, type Stores } from '#libs/store/backup';
import { requireRoomFor } from '#libs/store/ledger';
import { InputError } from '#libs/core/spec';
import { homeFolder, userPath, readLogin } from '#libs/host/system';
import type { Output } from '../definitions/command.js';
import { environmentOf } from '../stack/environment.js';
import type { FarmSettings } from '../stack/farm-settings.js';
import {
  completeSettings,
  readFarmSettings,
  requireSettings,
  withHome,
  writeFarmSettings,
} from '../stack/home.js';
import { findRunningProcess } from '../stack/records.js';
import { withStoresRunning } from '../stack/stores.js';
import { printResult, progress } from '../terminal.js';

/** As in the API's container, which has no home. */
function isSetByEnvironment(): boolean {
  return readSettings(artifactSettings.partial()).TRIALFARM_SEAL_KEY !== undefined;
}

function storesIn(env: NodeJS.ProcessEnv): Stores {
  return {
    databaseUrl: readSettings(ledgerSettings, env).TRIALFARM_DATABASE_URL,
    store: new ArtifactStore(readSettings(artifactSettings, env)),
  };
}

function readSecrets(env: NodeJS.ProcessEnv): Manifest['secrets'] {
  const { TRIALFARM_TOKEN: token, TRIALFARM_READ_ONLY_TOKEN: readOnlyToken } = readSettings(
    apiSettings.partial(),
    env,
  );
  return { sealKey: readSettings(artifactSettings, env).TRIALFARM_SEAL_KEY, token, readOnlyToken };
}

export async function backup(path: string, options: Output): Promise<void> {
  if (readSettings(clientSettings).TRIALFARM_URL && !isSetByEnvironment())
    throw InputError.of('TRIALFARM_URL', "is set, but a backup is made on the farm's own machine");
  if (readLogin() && !isSetByEnvironment())
    throw new Error(
      "This home is logged in to another farm, whose backup is made on that farm's own machine. For the home's own farm, run `trialfarm logout` first.",
    );
  const folder = userPath(path);
  const report = await progress('Backing up', async () => {
    if (isSetByEnvironment()) return backUp(folder, storesIn(process.env), readSecrets(process.env));
    const settings = await requireSettings();
    const { sealKey, token, readOnlyToken, listen, ports } = settings;
    const secrets = { sealKey, token, readOnlyToken, gatePort: listen === null ? undefined : ports.gate };
    return withHome(() =>
      withStoresRunning(settings, () => backUp(folder, storesIn(environmentOf(settings)), secrets)),
    );
  });
  const lines = [
    `${folder} holds the ledger and ${report.objects} objects, of which ${report.copied} were copied now.`,
    "It holds the farm's keys too, so keep it private.",
    ...report.damaged.map((key) => `Damaged in the store: ${key}`),
    ...report.missing.map((key) => `Missing from the store: ${key}`),
  ];
  printResult(options, { folder, ...report }, lines.join('\n'));
  if (report.damaged.length + report.missing.length > 0) process.exitCode = 1;
}

async function withSecretsOf({ secrets }: Manifest, settings: FarmSettings): Promise<FarmSettings> {
  const { sealKey, token = settings.token, readOnlyToken = settings.readOnlyToken, gatePort } = secrets;
  const gate = await getPort({ port: [gatePort ?? [], settings.ports.gate].flat() });
  return { ...settings, sealKey, token, readOnlyToken, ports: { ...settings.ports, gate } };
}

async function restoreIntoHome(folder: string, manifest: Manifest): Promise<void> {
  if ((await findRunningProcess('supervisor')) ?? (await findRunningProcess('api')))
    throw new Error(`A farm is running in ${homeFolder()}. Restore into an empty home: set TRIALFARM_HOME.`);
  const settings = await completeSettings(await readFarmSettings());
  await writeFarmSettings(settings);
  await withStoresRunning(settings, async () => {
    const stores = storesIn(environmentOf(settings));
    await requireRoomFor(stores.databaseUrl, manifest.ledger);
    await writeFarmSettings(await withSecretsOf(manifest, settings));
    await restoreFrom(folder, manifest, stores);
  });
}

export async function restore(path: string, options: Output): Promise<void> {
  const folder = userPath(path);
  const manifest = await progress('Checking the backup', () => openBackup(folder));
  await progress('Restoring', async () => {
    if (!isSetByEnvironment()) return withHome(() => restoreIntoHome(folder, manifest));
    if (readSecrets(process.env).sealKey !== manifest.secrets.sealKey)
      throw InputError.of('TRIALFARM_SEAL_KEY', 'must be the sealKey in backup.json');
    const stores = storesIn(process.env);
    await requireRoomFor(stores.databaseUrl, manifest.ledger);
    await restoreFrom(folder, manifest, stores);
  });
  const next = isSetByEnvironment() ? 'Restart the API and the controller.' : 'Start it with `trialfarm up`.';
  printResult(
    options,
    { createdAt: manifest.createdAt },
    `The farm is as it was at ${manifest.createdAt}. ${next}`,
  );
}
