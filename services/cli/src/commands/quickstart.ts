import { join } from 'node:path';
import { agentFor } from '#libs/agents';
import { DEFAULT_OPENCODE_VERSION } from '#libs/spec';
import { cacheFolder, packageRoot } from '#libs/system';
import { note, progress } from '../terminal.js';
import { run } from './run.js';
import { status } from './status.js';
import { up } from './up.js';

export async function quickstart(): Promise<void> {
  await up({ node: true });
  // The node would install it too, but out of the user's sight.
  const agent = { kind: 'opencode', version: DEFAULT_OPENCODE_VERSION } as const;
  await agentFor(agent).install?.(agent, { cache: cacheFolder(), progress });
  note('The quickstart runs real opencode on six small tasks, against two scripted models. It needs no GPU.');
  await run(join(packageRoot, 'examples/quickstart.yaml'), {});
  console.log('\nThe farm keeps running. Stop it with `npm run -s trialfarm -- down`.');
  await status({});
}
