import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { exec, isMac, removeFolder, withLock } from '#libs/system';

/**
 * Fills a folder of the cache once, even when several farms ask together. An install that was cut
 * short is done again. It happens in place, because conda environments cannot be moved.
 */
export async function installOnce(folder: string, install: () => Promise<unknown>): Promise<void> {
  const stamp = join(folder, '.installed');
  if (existsSync(stamp)) return;
  await mkdir(dirname(folder), { recursive: true });
  await withLock(`${folder}.lock`, async () => {
    if (existsSync(stamp)) return;
    await removeFolder(folder);
    await install();
    await exec('sync', isMac ? [] : ['--file-system', folder]);
    await writeFile(stamp, '');
  });
}
