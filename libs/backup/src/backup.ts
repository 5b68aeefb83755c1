import { existsSync, statSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { checksumIn } from '#libs/artifacts';
import { dumpLedger } from '#libs/ledger';
import { InputError } from '#libs/spec';
import { listFolder, removeFolder, syncFileSystem, withLock, writeJsonDurably } from '#libs/system';
import { AT_ONCE, Blobs } from './blobs.js';
import {
  BACKUP_FORMAT,
  type ListedObject,
  type Manifest,
  manifestFile,
  readManifest,
  type Stores,
} from './manifest.js';

export interface BackupReport {
  objects: number;
  /** Those that the folder did not have. */
  copied: number;
  /** Those that do not match the checksum in their key. They are copied as they are. */
  damaged: string[];
}

async function earlierBackupIn(folder: string, { sealKey }: Manifest['secrets']): Promise<Manifest | null> {
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() === false)
    throw InputError.of(folder, 'is a file, and a backup is a folder');
  if (!existsSync(manifestFile(folder))) {
    if ((await listFolder(folder)).some((name) => !['blobs', 'lock', 'lost+found'].includes(name)))
      throw InputError.of(folder, 'holds other files; give a new folder, or that of an earlier backup');
    return null;
  }
  const earlier = await readManifest(folder);
  if (earlier.secrets.sealKey !== sealKey) throw InputError.of(folder, 'holds the backup of another farm');
  return earlier;
}

function ownBlobsOf({ ledger, objects }: Manifest): string[] {
  return [objects, ...ledger.tables.map(({ content }) => content)];
}

async function saveObjects(blobs: Blobs, { store }: Stores, report: BackupReport): Promise<string> {
  const save = async (key: string): Promise<string> => {
    const expected = checksumIn(key);
    const isThere = expected !== null && (await blobs.isWhole(expected));
    const sha256 = isThere ? expected : await blobs.save(await store.getAsItIs(key));
    report.objects++;
    report.copied += Number(!isThere);
    if (expected !== null && sha256 !== expected) report.damaged.push(key);
    return `${JSON.stringify({ key, sha256 } satisfies ListedObject)}\n`;
  };
  return blobs.saveText(store.keys().map(save, AT_ONCE));
}

/** Writes a backup, or brings one up to date. The earlier one stays whole until the new one is. */
export async function backUp(
  folder: string,
  stores: Stores,
  secrets: Manifest['secrets'],
): Promise<BackupReport> {
  await earlierBackupIn(folder, secrets);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return withLock(join(folder, 'lock'), async () => {
    const [earlier, blobs] = [await earlierBackupIn(folder, secrets), new Blobs(folder)];
    const report: BackupReport = { objects: 0, copied: 0, damaged: [] };
    await mkdir(blobs.drafts, { recursive: true, mode: 0o700 });
    // The ledger first: it names an object only once that is stored, so the later list has all that it names.
    const createdAt = new Date().toISOString();
    const ledger = await dumpLedger(stores.databaseUrl, (rows) => blobs.saveText(rows));
    const objects = await saveObjects(blobs, stores, report);
    const manifest: Manifest = { format: BACKUP_FORMAT, createdAt, secrets, ledger, objects };
    await removeFolder(blobs.drafts);
    await syncFileSystem(folder);
    await writeJsonDurably(manifestFile(folder), manifest);

    const outdated = new Set(earlier ? ownBlobsOf(earlier) : []);
    for (const sha256 of ownBlobsOf(manifest)) outdated.delete(sha256);
    for await (const { sha256 } of blobs.listed(objects) as AsyncIterable<ListedObject>)
      outdated.delete(sha256);
    for (const sha256 of outdated) await rm(blobs.fileOf(sha256), { force: true });
    return report;
  });
}
