import { statfs } from 'node:fs/promises';
import { dirname } from 'node:path';
import { errorCode } from './errors.js';

/** Below this, a write may fail at any moment. */
export const FULL_DISK_BYTES = 64 * 1024 ** 2;
const LEAST_FREE_FILES = 100;

export interface DiskRoom {
  /** 0 also where no more files can be made. */
  freeBytes: number;
  totalBytes: number;
}

export async function measureDisk(folder: string): Promise<DiskRoom> {
  try {
    const { bavail, blocks, bsize, files, ffree } = await statfs(folder);
    // Some file systems have no fixed number of files.
    const lacksFiles = files > 0 && ffree < LEAST_FREE_FILES;
    return { freeBytes: lacksFiles ? 0 : bavail * bsize, totalBytes: blocks * bsize };
  } catch (error) {
    // A folder that is yet to be made will be on its parent's disk.
    if (errorCode(error) === 'ENOENT' && dirname(folder) !== folder) return measureDisk(dirname(folder));
    throw error;
  }
}

export function isOutOfSpace(error: unknown): boolean {
  return errorCode(error) === 'ENOSPC' || errorCode(error) === 'EDQUOT';
}
