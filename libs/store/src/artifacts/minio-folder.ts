import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { errorCode, syncToDisk } from '#libs/host/system';

/**
 * MinIO syncs an object's files, moves them into place, and answers. It syncs no folder, so a power cut could undo the
 * move. Its own cure, MINIO_FS_OSYNC, syncs every file system of the machine after each object.
 */
export async function syncObjectFolders(dataFolder: string, bucket: string, key: string): Promise<void> {
  const names = [bucket, ...key.split('/')];
  const object = join(dataFolder, ...names);
  // A large object's parts lie in a folder inside, which goes if the object is stored again meanwhile.
  for (const entry of await readdir(object, { withFileTypes: true })) {
    if (!entry.isDirectory()) continue;
    await syncToDisk(join(object, entry.name)).catch((error: unknown) => {
      if (errorCode(error) !== 'ENOENT') throw error;
    });
  }
  for (let depth = names.length; depth >= 0; depth--)
    await syncToDisk(join(dataFolder, ...names.slice(0, depth)));
}
