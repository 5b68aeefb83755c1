import { join } from 'node:path';
import { endRecordedEngine } from '#libs/engines';
import { makeStateFolder, removeFolder, tryLock } from '#libs/system';

/** Takes a node's folder for the life of this process, and clears up after the process that had it before. */
export async function takeStateFolder(home: string, name: string): Promise<string> {
  const folder = join(home, 'nodes', name);
  await makeStateFolder(join(folder, 'spool'));
  if (!(await tryLock(join(folder, 'lock'))))
    throw new Error(`A node named ${name} is already running in ${home}`);
  await endRecordedEngine(folder);
  await removeFolder(join(folder, 'temporary'));
  await makeStateFolder(join(folder, 'temporary'));
  return folder;
}
