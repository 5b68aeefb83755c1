import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { installOnce } from '#libs/programs';
import { exec, messageOf } from '#libs/system';
import { AgentUnavailableError, type InstallContext } from './agent.js';

/** Installs one exact version from the npm registry, without its scripts, and gives the package's folder. */
export async function installFromNpm(
  name: string,
  version: string,
  { cache, progress }: InstallContext,
): Promise<string> {
  const spec = `${name}@${version}`;
  const folder = join(cache, 'agents', spec.replace('/', '+'));
  await installOnce(folder, async () => {
    await mkdir(folder);
    const args = [
      'install',
      '--prefix',
      folder,
      '--ignore-scripts',
      '--no-audit',
      '--no-fund',
      '--loglevel=error',
      spec,
    ];
    await progress(`Installing ${spec} from npm`, () => exec('npm', args, { cwd: folder })).catch(
      (error: unknown) => {
        if (/\b(ETARGET|E404|EBADPLATFORM)\b/.test(messageOf(error))) {
          throw new AgentUnavailableError(`The npm registry has no ${spec} for this machine`);
        }
        throw new Error(`Cannot install ${spec}. ${messageOf(error)}`, { cause: error });
      },
    );
  });
  return join(folder, 'node_modules', name);
}
