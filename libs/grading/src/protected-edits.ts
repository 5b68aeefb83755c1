import { isUtf8 } from 'node:buffer';
import { readFile } from 'node:fs/promises';
import type { ProtectedEdit } from '#libs/protocol';
import { compareTrees, type Entry, filterTree, type Tree } from '#libs/tree';
import { matcherFor } from './submission.js';

const MAX_COMPARED_BYTES = 16 * 1024 ** 2;

/** The number of the first line of `before` that `after` lacks, white space aside. Lines may be added. */
export function firstLostLine(before: string, after: string): number | null {
  const squeeze = (text: string): string => text.replace(/\s+/g, '');
  if (squeeze(before) === squeeze(after)) return null;
  const kept = after.split('\n').map(squeeze);
  let next = 0;
  for (const [index, line] of before.split('\n').map(squeeze).entries()) {
    if (line && (next = kept.indexOf(line, next) + 1) === 0) return index + 1;
  }
  return null;
}

async function textOf(entry: Entry | undefined): Promise<string | null> {
  if (entry?.kind !== 'file' || entry.bytes > MAX_COMPARED_BYTES) return null;
  const bytes = await readFile(entry.source);
  return isUtf8(bytes) ? bytes.toString() : null;
}

export async function findProtectedEdits(
  patterns: string[],
  repository: Tree,
  workspace: Tree,
): Promise<ProtectedEdit[]> {
  const { modified, deleted } = compareTrees(filterTree(repository, matcherFor(patterns)), workspace);
  const edits: ProtectedEdit[] = deleted.map((path) => ({ path, line: null }));
  for (const path of modified) {
    const [old, current] = [repository.get(path), workspace.get(path)];
    if (old?.kind === 'file' && current?.kind === 'file' && old.sha256 === current.sha256) continue;
    const [before, after] = [await textOf(old), await textOf(current)];
    if (before === null || after === null) edits.push({ path, line: null });
    else {
      const line = firstLostLine(before, after);
      if (line !== null) edits.push({ path, line });
    }
  }
  return edits;
}
