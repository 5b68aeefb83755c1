import { join } from 'node:path';
import which from 'which';
import { exec, messageOf } from '#libs/system';
import { installOnce } from './install-once.js';
import { fetchMicromamba } from './micromamba.js';
import type { Progress } from './progress.js';

async function findInstaller(cache: string, progress: Progress): Promise<string> {
  for (const name of ['micromamba', 'mamba', 'conda']) {
    const path = await which(name, { nothrow: true });
    if (path) return path;
  }
  return fetchMicromamba(cache, progress);
}

/** Installs one conda-forge package in an environment of its own, and gives that folder. */
export async function condaEnvironment(spec: string, cache: string, progress: Progress): Promise<string> {
  const folder = join(cache, 'programs', spec.replace(/[^\w.]+/g, '-'));
  await installOnce(folder, async () => {
    const installer = await findInstaller(cache, progress);
    const args = [
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      folder,
      '--override-channels',
      '-c',
      'conda-forge',
      spec,
    ];
    const env = { ...process.env, MAMBA_ROOT_PREFIX: join(cache, 'mamba') };
    await progress(`Installing ${spec} from conda-forge`, () => exec(installer, args, { env })).catch(
      (error: unknown) => {
        throw new Error(`Cannot install ${spec} from conda-forge. ${messageOf(error)}`, { cause: error });
      },
    );
  });
  return folder;
}
