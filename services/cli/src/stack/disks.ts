import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { describeBytes } from '#libs/core/spec';
import { FULL_DISK_BYTES, homeFolder, measureDisk } from '#libs/host/system';
import { inHome } from './home.js';

/** MinIO takes no object once less than this share of its disk is free. */
const MINIO_LEAST_SHARE = 0.01;
const PARTS = {
  '.': "the farm's logs",
  postgres: 'the ledger',
  minio: 'the artifacts',
  temporal: "Temporal's database",
};
const AND = new Intl.ListFormat('en-GB');

/** A sentence for each full disk under the home. A node reports its own. */
export async function describeFullDisks(): Promise<string[]> {
  const disks = new Map<number, { folder: string; freeBytes: number; parts: string[] }>();
  for (const [name, part] of Object.entries(PARTS)) {
    const folder = inHome(name);
    if (!existsSync(folder)) continue;
    const { freeBytes, totalBytes } = await measureDisk(folder);
    if (freeBytes >= Math.max(FULL_DISK_BYTES, name === 'minio' ? MINIO_LEAST_SHARE * totalBytes : 0))
      continue;
    const { dev } = await stat(folder);
    const disk = disks.get(dev) ?? { folder, freeBytes, parts: [] };
    disks.set(dev, { ...disk, parts: [...disk.parts, part] });
  }
  return [...disks.values()].map(
    ({ folder, freeBytes, parts }) =>
      `The disk of ${folder} is too full for ${AND.format(parts)}, with ${describeBytes(freeBytes)} free. Free some space, and the farm goes on by itself.`,
  );
}

/** `up` stops the supervisor, and must be able to start the next. */
export async function requireRoomInHome(): Promise<void> {
  if ((await measureDisk(homeFolder())).freeBytes < 1024 ** 2)
    throw new Error(`The disk of ${homeFolder()} is full. Free some space first.`);
}
