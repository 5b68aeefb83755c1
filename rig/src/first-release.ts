import { join } from 'node:path';
import { exec, packageRoot } from '#libs/host/system';

/** Version 0.1.0. */
const FIRST_RELEASE = '2115614';

/** Builds it from the git history into an empty folder, and gives the command's main file. */
export async function buildFirstRelease(folder: string): Promise<string> {
  const archive = join(folder, 'source.tar');
  await exec('git', ['archive', '--output', archive, FIRST_RELEASE], { cwd: packageRoot });
  await exec('tar', ['-xf', archive], { cwd: folder });
  await exec(process.execPath, ['scripts/setup.mjs'], { cwd: folder });
  return join(folder, 'dist/services/cli/src/main.js');
}
