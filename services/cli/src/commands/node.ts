import { cacheFolder, homeFolder, userPath } from '#libs/system';
import { runNode } from '../../../node/src/main.js';
import { readNodeFile } from '../node-file.js';
import { addressesOf, requireSettings } from '../stack/home.js';

export async function node({ config }: { config: string }): Promise<void> {
  const spec = await readNodeFile(userPath(config));
  const settings = await requireSettings();
  const { api, temporal } = addressesOf(settings);
  await runNode({
    node: spec,
    home: homeFolder(),
    cache: cacheFolder(),
    farm: { url: api, token: settings.token },
    temporalAddress: temporal,
  });
}
