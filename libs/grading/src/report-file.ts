// A check runs the agent's code, so the path of its report may lead anywhere, or to a pipe.

import { open, realpath, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';

async function realPathInside(workspace: string, path: string): Promise<string | null> {
  const real = await realpath(join(workspace, path)).catch(() => null);
  return real !== null && `${real}/`.startsWith(`${await realpath(workspace)}/`) ? real : null;
}

export async function findReport(workspace: string, path: string): Promise<string> {
  const real = await realPathInside(workspace, path);
  const stats = real === null ? null : await stat(real);
  if (stats && !stats.isFile()) throw new Error(`${path} is not a plain file`);
  if (real === null || !stats?.size) throw new Error(`the check did not write ${path}`);
  return real;
}

export interface PlantedReport {
  /** Call it once, when the check has ended. */
  wasSwapped(): Promise<boolean>;
}

/**
 * Puts an empty file at the report's path. Code under test can delete the file that its test runner is
 * writing to, and leave a forged one; this shows it. Null if the folder is not there yet, or is locked.
 */
export async function plantReport(workspace: string, path: string): Promise<PlantedReport | null> {
  const folder = await realPathInside(workspace, dirname(path));
  if (folder === null) return null;
  const file = join(folder, basename(path));
  const handle = await rm(file, { force: true })
    .then(() => open(file, 'wx'))
    .catch(() => null);
  if (!handle) return null;
  // Under root, the sandbox runs as another user.
  await handle.chmod(0o666);
  return {
    wasSwapped: () =>
      handle
        .stat()
        .then(({ nlink }) => nlink === 0)
        .finally(() => handle.close()),
  };
}
