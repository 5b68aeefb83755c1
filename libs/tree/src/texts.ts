import { isUtf8 } from 'node:buffer';
import { readFile } from 'node:fs/promises';
import type { Entry, Tree } from './tree.js';

const MAX_TEXT_BYTES = 16 * 1024 ** 2;

/** Null for a link, and for a file that is binary or very large. */
export async function textOfEntry(entry: Entry | undefined): Promise<string | null> {
  if (entry?.kind !== 'file' || entry.bytes > MAX_TEXT_BYTES) return null;
  const bytes = await readFile(entry.source);
  return isUtf8(bytes) ? bytes.toString() : null;
}

/** Each text file with its path, one at a time. */
export async function* textsOf(tree: Tree): AsyncIterable<[string, string]> {
  for (const [path, entry] of tree) {
    const text = await textOfEntry(entry);
    if (text !== null) yield [path, text];
  }
}
