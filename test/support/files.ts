import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { removeFolder } from '#libs/system';

export const quietly = (_title, step) => step();

export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** Only its owner may enter it, which under root is the hard case for Postgres and the sandbox. */
export function newFolder() {
  return mkdtempSync(join(tmpdir(), 'trialfarm-test-'));
}

/** A folder with these files, for the length of one test. */
export function folderWith(files = {}) {
  const folder = newFolder();
  onTestFinished(() => removeFolder(folder));
  return writeFiles(folder, files);
}
