import { existsSync, statSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { artifactKey, checksumIn, expectDamage } from '#libs/store/artifacts';
import { dumpLedger, type LedgerDump } from '#libs/store/ledger';
import { InputError } from '#libs/core/spec';
import {
  listFolder,
  removeFolder,
  sha256Of,
  syncFileSystem,
  withLock,
  writeJsonDurably,
} from '#libs/host/system';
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
  /** Those that do not match the checksum in their key. They are copied as they are, if the store gives them out. */
  damaged: string[];
  /** Those that the store has lost. The backup keeps any that it had. */
  missing: string[];
}

interface Found {
  key: string;
  sha256: string | undefined;
  damaged?: true;
  isStored: boolean;
}

async function findEarlierBackup(folder: string, { sealKey }: Manifest['secrets']): Promise<Manifest | null> {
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

function listOwnBlobs({ ledger, objects }: Manifest): string[] {
  return [objects, ...ledger.tables.map(({ content }) => content)];
}

/** Each key of the store or of the earlier list, both of which are in the order of their keys. */
async function* joined(
  stored: AsyncIterable<string>,
  listed: AsyncIterator<ListedObject, undefined>,
): AsyncIterable<Found> {
  let earlier = (await listed.next()).value;
  for await (const key of stored) {
    for (; earlier && earlier.key < key; earlier = (await listed.next()).value)
      yield { ...earlier, isStored: false };
    const isListed = earlier?.key === key;
    yield {
      key,
      sha256: checksumIn(key) ?? (isListed && !earlier?.damaged ? earlier?.sha256 : undefined),
      isStored: true,
    };
    if (isListed) earlier = (await listed.next()).value;
  }
  for (; earlier; earlier = (await listed.next()).value) yield { ...earlier, isStored: false };
}

/** Gives the copy's checksum. Null if the object is too damaged for the store to give it out. */
async function copyObject(blobs: Blobs, store: Stores['store'], key: string): Promise<string | null> {
  try {
    return await blobs.save(await store.getAsItIs(key));
  } catch (error) {
    if (typeof (await sha256Of(store.read(key, key)).catch(expectDamage)) === 'string') throw error;
    return null;
  }
}

/** An object never changes, so a whole copy is kept, whatever has become of the store's. */
async function saveObjects(
  blobs: Blobs,
  { store }: Stores,
  earlier: Manifest | null,
  report: BackupReport,
): Promise<string> {
  const save = async ({ key, sha256: known, damaged: wasDamaged, isStored }: Found): Promise<string> => {
    const kept = known !== undefined && (await blobs.isWhole(known)) && known;
    if (!isStored) report.missing.push(key);
    if (!isStored && !kept) return '';
    const sha256 = kept || (await copyObject(blobs, store, key));
    if (!sha256) {
      report.damaged.push(key);
      return '';
    }
    report.objects++;
    report.copied += Number(!kept);
    // A copy that is kept was judged when it was made.
    const damaged = kept
      ? wasDamaged
      : !(await store.fitsKey(key, blobs.fileOf(sha256), sha256)) || undefined;
    if (damaged) report.damaged.push(key);
    return `${JSON.stringify({ key, sha256, damaged } satisfies ListedObject)}\n`;
  };
  const listed =
    earlier && (await blobs.isWhole(earlier.objects)) ? blobs.listed(earlier.objects) : Readable.from([]);
  return blobs.saveText(
    Readable.from(joined(store.keys(), listed[Symbol.asyncIterator]())).map(save, AT_ONCE),
  );
}

/** The artifacts that the dumped ledger names, and that the backup neither holds nor has reported. */
async function listUnsavedArtifacts(
  blobs: Blobs,
  { ledger, objects }: Manifest,
  { damaged, missing }: BackupReport,
): Promise<string[]> {
  const table = ledger.tables.find(({ name }) => name === 'Artifact');
  if (!table) return [];
  const unsaved = new Set<string>();
  for await (const line of createInterface({ input: blobs.readText(table.content) })) {
    const values = line.split('\t');
    const read = (column: string): string => values[table.columns.indexOf(column)] ?? '';
    unsaved.add(artifactKey({ name: read('name'), sha256: read('sha256'), sealed: read('sealed') === 't' }));
  }
  for await (const { key } of blobs.listed(objects) as AsyncIterable<ListedObject>) unsaved.delete(key);
  for (const key of [...damaged, ...missing]) unsaved.delete(key);
  return [...unsaved];
}

/** A farm that has lost its ledger must not take the backup with it. */
function requireNoLoss(folder: string, now: LedgerDump, earlier: LedgerDump | undefined): void {
  for (const { name, lasting } of now.tables) {
    const before = earlier?.tables.find((table) => table.name === name)?.lasting ?? 0;
    if (lasting < before)
      throw InputError.of(
        folder,
        `has ${before} rows of ${name}, and the farm only ${lasting}. Restore it, or back up to a new folder`,
      );
  }
}

/** Writes a backup, or brings one up to date. The earlier one stays whole until the new one is. */
export async function backUp(
  folder: string,
  stores: Stores,
  secrets: Manifest['secrets'],
): Promise<BackupReport> {
  await findEarlierBackup(folder, secrets);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return withLock(join(folder, 'lock'), async () => {
    const earlier = await findEarlierBackup(folder, secrets);
    const blobs = new Blobs(folder);
    const report: BackupReport = { objects: 0, copied: 0, damaged: [], missing: [] };
    await mkdir(blobs.drafts, { recursive: true, mode: 0o700 });
    // The ledger first: it names an object only once that is stored, so the later list has all that it names.
    const createdAt = new Date().toISOString();
    const ledger = await dumpLedger(stores.databaseUrl, (rows) => blobs.saveText(rows));
    requireNoLoss(folder, ledger, earlier?.ledger);
    const objects = await saveObjects(blobs, stores, earlier, report);
    const manifest: Manifest = { format: BACKUP_FORMAT, createdAt, secrets, ledger, objects };
    report.missing = [...report.missing, ...(await listUnsavedArtifacts(blobs, manifest, report))];
    await removeFolder(blobs.drafts);
    await syncFileSystem(folder);
    await writeJsonDurably(manifestFile(folder), manifest);

    const outdated = new Set(earlier ? listOwnBlobs(earlier) : []);
    for (const sha256 of listOwnBlobs(manifest)) outdated.delete(sha256);
    for await (const { sha256 } of blobs.listed(objects) as AsyncIterable<ListedObject>)
      outdated.delete(sha256);
    for (const sha256 of outdated) await rm(blobs.fileOf(sha256), { force: true });
    return report;
  });
}
