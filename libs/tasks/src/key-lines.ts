import { distinctiveLines, isSourceFile, markOf } from '#libs/audit';
import { filterTree, subtree, textsOf } from '#libs/tree';
import type { Task } from './task-folder.js';

const MAX_KEY_LINES = 20_000;
/** A line without any of these may be output that a right program prints too. */
const CODE = /[(){};=]|^assert/;

/** Marks of the lines of the hidden tests' source that are in neither the repository nor the solution. */
export async function keyLinesOf({ files }: Task): Promise<string[]> {
  const lines = new Set<string>();
  for await (const [, text] of textsOf(filterTree(subtree(files, 'hidden'), isSourceFile)))
    for (const line of distinctiveLines(text)) if (CODE.test(line)) lines.add(line);
  if (lines.size === 0) return [];
  const open = filterTree(files, (path) => /^(repo|solution)\//.test(path));
  for await (const [, text] of textsOf(open)) for (const line of distinctiveLines(text)) lines.delete(line);
  return [...lines].slice(0, MAX_KEY_LINES).map(markOf);
}
