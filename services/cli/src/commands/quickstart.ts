import { join } from 'node:path';
import { fetchAgent } from '#libs/agents';
import { DEFAULT_VERSIONS } from '#libs/core/spec';
import { cacheFolder, packageRoot, readLogin } from '#libs/host/system';
import { note, progress } from '../terminal.js';
import { run } from './run.js';
import { status } from './status.js';
import { up } from './up.js';

export async function quickstart(): Promise<void> {
  if (readLogin())
    throw new Error(
      'The quickstart runs on this machine, and this home is logged in to another farm. Run `trialfarm logout` first.',
    );
  await up({ node: true });
  // The node would install it too, but out of the user's sight.
  await fetchAgent(
    { kind: 'opencode', version: DEFAULT_VERSIONS.opencode },
    { cache: cacheFolder(), progress },
  );
  note('The quickstart runs real opencode on six small tasks, against two scripted models. It needs no GPU.');
  await run(join(packageRoot, 'examples/quickstart.yaml'), {});
  const command = process.env.npm_lifecycle_event === 'start' ? 'npm run -s trialfarm --' : 'trialfarm';
  console.log(
    `\nTo look into every trial in the console: ${command} open\nThe farm keeps running. Stop it with \`${command} down\`.`,
  );
  await status({});
}
