import { nodeName, parseValue } from '#libs/core/spec';
import { cacheFolder, homeFolder, userPath } from '#libs/host/system';
import { runNode } from '../../../node/src/main.js';
import { asInvited, readJoinFile, readNodeFile } from '../node-file.js';
import { findTemporal } from '../stack/environment.js';
import { addressesOf, requireSettings } from '../stack/home.js';

export interface NodeFiles {
  config: string;
  join?: string;
  name?: string;
}

export async function node({ config, join, name }: NodeFiles): Promise<void> {
  const written = await readNodeFile(userPath(config));
  const spec = { ...written, name: parseValue(nodeName, name ?? written.name, '--name') };
  const folders = { home: homeFolder(), cache: cacheFolder() };
  if (join !== undefined) {
    const farm = await readJoinFile(userPath(join));
    return runNode({ ...folders, node: asInvited(spec, farm, config), farm });
  }
  const settings = await requireSettings(', or join one with --join');
  const { api } = addressesOf(settings);
  await runNode({
    ...folders,
    node: spec,
    farm: { url: api, token: settings.token, temporal: findTemporal(settings) },
  });
}
